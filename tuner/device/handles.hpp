// Owners of the driver's handles.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <string>
#include <utility>

#include "core/driver.hpp"

namespace warptune {

// Set once a kernel hangs or the context is lost: freeing anything would then block or fail.
inline bool is_context_abandoned = false;

// `Release` is the Driver's member that frees it.
template <class Handle, auto Release>
class Owned {
public:
    Owned() = default;
    Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Owned& operator=(Owned&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    // NOLINTNEXTLINE(bugprone-exception-escape): with a handle, the driver is open already
    ~Owned() {
        if (handle_ && !is_context_abandoned) (cuda().*Release).unchecked(handle_);
    }

    Handle get() const { return handle_; }
    Handle* receiver() { return &handle_; }

private:
    Handle handle_{};
};

using DeviceMemory = Owned<CUdeviceptr, &Driver::free>;
using HostMemory = Owned<void*, &Driver::free_host>;
using Event = Owned<CUevent, &Driver::destroy_event>;
using Texture = Owned<CUtexObject, &Driver::destroy_texture>;
using Surface = Owned<CUsurfObject, &Driver::destroy_surface>;
using CudaArray = Owned<CUarray, &Driver::destroy_array>;

// Rounded up to 16 bytes, which the harness reads at a time.
inline DeviceMemory allocate(std::size_t size_bytes) {
    DeviceMemory memory;
    cuda().allocate(memory.receiver(), (size_bytes + 15) / 16 * 16);
    return memory;
}

class LoadedModule {
public:
    explicit LoadedModule(const std::string& image) { cuda().load_module(module_.receiver(), image.c_str()); }

    CUfunction function(const std::string& symbol) const {
        CUfunction found = nullptr;
        cuda().function(&found, module_.get(), symbol.c_str());
        return found;
    }

    CUdeviceptr variable(const std::string& symbol) const {
        CUdeviceptr address = 0;
        std::size_t size_bytes = 0;
        cuda().variable(&address, &size_bytes, module_.get(), symbol.c_str());
        return address;
    }

private:
    Owned<CUmodule, &Driver::unload_module> module_;
};

}  // namespace warptune
