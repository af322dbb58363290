// The CUDA driver, opened at run time and shared with the application.
#pragma once

#include <optional>

#include "db/library/driver_types.hpp"
#include "db/records.hpp"

namespace warptune::library {

void* driver_symbol(void* library, const char* name);
[[noreturn]] void fail_in_driver(int result, const char* call);

// Calling it throws a Failure if it fails.
template <class... Parameters>
struct EntryPoint {
    EntryPoint(void* library, const char* symbol)
        : name(symbol), unchecked(reinterpret_cast<int (*)(Parameters...)>(driver_symbol(library, symbol))) {}

    void operator()(Parameters... arguments) const {
        if (const int result = unchecked(arguments...)) fail_in_driver(result, name);
    }

    const char* name;
    int (*unchecked)(Parameters...);
};

// All of these are in CUDA 10.2.
struct DriverApi {
    using Handle = cu::Handle;

    void* library;
    EntryPoint<unsigned> init{library, "cuInit"};
    EntryPoint<int*> version{library, "cuDriverGetVersion"};
    EntryPoint<int, const char**> error_string{library, "cuGetErrorString"};
    EntryPoint<int*, int> device{library, "cuDeviceGet"};
    EntryPoint<char*, int, int> device_name{library, "cuDeviceGetName"};
    EntryPoint<int*, int, int> device_attribute{library, "cuDeviceGetAttribute"};
    EntryPoint<std::size_t*, int> device_memory{library, "cuDeviceTotalMem_v2"};
    EntryPoint<Handle*, int> retain_primary{library, "cuDevicePrimaryCtxRetain"};
    EntryPoint<Handle*> current_context{library, "cuCtxGetCurrent"};
    EntryPoint<Handle> set_context{library, "cuCtxSetCurrent"};
    EntryPoint<int*> context_device{library, "cuCtxGetDevice"};
    EntryPoint<> synchronize{library, "cuCtxSynchronize"};
    EntryPoint<Handle*, const void*> load_module{library, "cuModuleLoadData"};
    EntryPoint<Handle> unload_module{library, "cuModuleUnload"};
    EntryPoint<Handle*, Handle, const char*> function{library, "cuModuleGetFunction"};
    EntryPoint<cu::Address*, std::size_t*, Handle, const char*> variable{library, "cuModuleGetGlobal_v2"};
    EntryPoint<int*, int, Handle> function_attribute{library, "cuFuncGetAttribute"};
    EntryPoint<Handle, int, int> set_function_attribute{library, "cuFuncSetAttribute"};
    EntryPoint<unsigned, const cu::PointerAttribute*, void* const*, cu::Address> pointer_attributes{
        library, "cuPointerGetAttributes"};
    EntryPoint<Handle, int*> is_capturing{library, "cuStreamIsCapturing"};
    EntryPoint<int*> exchange_capture_mode{library, "cuThreadExchangeStreamCaptureMode"};
    EntryPoint<cu::Address, const void*, std::size_t, Handle> upload{library, "cuMemcpyHtoDAsync_v2"};
    EntryPoint<void*, cu::Address, std::size_t, Handle> download{library, "cuMemcpyDtoHAsync_v2"};
    EntryPoint<cu::Texture*, const cu::LinearResource*, const cu::IntegerSampling*, const void*>
        create_texture{library, "cuTexObjectCreate"};
    EntryPoint<cu::Texture> destroy_texture{library, "cuTexObjectDestroy"};
    EntryPoint<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
               const void* const*, void**>
        launch{library, "cuLaunchKernel"};
};

// Opens and starts $WARPTUNE_LIBCUDA, else the system's, on first use.
const DriverApi& driver();

// The GPU of this number; else that of the thread's context; else the first.
int choose_device(std::optional<int> ordinal);
int device_attribute(int device, cu::DeviceAttribute which);
Device identify(int device);

// A stretch of device memory.
struct Span {
    cu::Address start = 0;
    std::size_t size_bytes = 0;
};

// All that a kernel could reach from the address: its allocation, or its reserved range where that is mapped
// piece by piece. Empty if the driver knows of neither.
Span allocation_at(cu::Address address);

// Lets this thread make objects while a stream is being captured, which would otherwise spoil the capture.
class BesideCapture {
public:
    BesideCapture() = default;
    BesideCapture(const BesideCapture&) = delete;
    BesideCapture& operator=(const BesideCapture&) = delete;
    ~BesideCapture() {
        if (exchanged_) api_.exchange_capture_mode.unchecked(&mode_);
    }

private:
    const DriverApi& api_ = driver();
    int mode_ = cu::relaxed;
    const bool exchanged_ = api_.exchange_capture_mode.unchecked(&mode_) == cu::success;
};

// Makes a context current, and then the thread's own again if it had one.
class ContextScope {
public:
    explicit ContextScope(cu::Handle context);
    ContextScope(const ContextScope&) = delete;
    ContextScope& operator=(const ContextScope&) = delete;
    ~ContextScope();

private:
    const DriverApi& api_ = driver();
    cu::Handle displaced_ = nullptr;
};

}  // namespace warptune::library
