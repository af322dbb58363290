// The machine's devices, and a context with one stream on one of them.
#pragma once

#include <vector>

#include "tuner/device/bench.hpp"
#include "tuner/device/handles.hpp"

namespace warptune {

// Throws NoGpu if there is none.
std::vector<DeviceInfo> describe_devices();

// Lasts as long as its process, whose end frees the context faster than the driver would.
class Gpu {
public:
    explicit Gpu(int ordinal);

    const DeviceInfo& info() const { return info_; }
    CUdevice device() const { return device_; }
    CUstream stream() const { return stream_; }
    int attribute(CUdevice_attribute which) const;
    std::uint64_t free_bytes() const;
    void synchronize() const { cuda().synchronize(stream_); }

    // For a kernel whose blocks of 256 threads stride over `count` items.
    template <class... Arguments>
    void launch_over(CUfunction kernel, std::uint64_t count, Arguments... arguments) const {
        std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
        launch(kernel, {.grid = {blocks_for((count + 255) / 256), 1, 1}, .block = {256, 1, 1}},
               pointers.data());
    }

    void launch(CUfunction kernel, const Geometry& geometry, void** arguments) const;
    // As many as are wanted, up to those that fill the device.
    unsigned blocks_for(std::uint64_t wanted) const;

private:
    CUdevice device_ = 0;
    DeviceInfo info_;
    CUstream stream_ = nullptr;
};

}  // namespace warptune
