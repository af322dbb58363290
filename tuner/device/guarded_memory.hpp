// Device memory between two zones of random bytes, which show when a kernel writes outside it.
#pragma once

#include <optional>
#include <string>

#include "tuner/device/harness.hpp"

namespace warptune {

// A multiple of every device's texture alignment.
inline constexpr std::size_t guard_bytes = 32 << 10;

// Kernels run slower for some milliseconds after a large buffer is freed: on an H100, by 10 us after 2 GiB.
// This waits as long as the driver would take to wipe it, at a slow board's rate.
void wait_after_freeing(std::size_t size_bytes);

class GuardedMemory {
public:
    GuardedMemory() = default;
    // Each buffer has its own seed, so that copying one's guard over another's shows too.
    GuardedMemory(const Harness& harness, std::size_t size_bytes, std::size_t page_offset_bytes,
                  std::uint64_t seed, Buffer::Memory kind = Buffer::Memory::device);

    CUdeviceptr data() const { return data_; }
    std::size_t size_bytes() const { return size_bytes_; }

    void write_guards(const Harness& harness) const;
    // Writes other bytes, or the first ones again. A kernel whose output changes with them reads outside its
    // buffers.
    void change_guards(const Harness& harness);
    // Queues two checks, whose findings go to `overrun`.
    void check_guards(Harness& harness) const;
    // "writes past the end of 'out' (up to 1024 bytes)", if it did.
    std::optional<std::string> overrun(const std::string& name, const Finding& before,
                                       const Finding& after) const;

private:
    std::array<Noise, 2> guards() const;

    DeviceMemory memory_;
    HostMemory mapped_;  // in its place
    CUdeviceptr data_ = 0;
    std::size_t size_bytes_ = 0;
    std::uint64_t seed_ = 0;
};

}  // namespace warptune
