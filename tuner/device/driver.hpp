// The CUDA driver, opened at run time. Only the GPU worker uses it.
#pragma once

#include <cuda.h>

#include <stdexcept>

#include "core/shared_library.hpp"

namespace warptune {

class CudaError : public std::runtime_error {
public:
    CudaError(CUresult result, const char* call);
    CUresult code;
};

// The machine has no driver, or no device.
class NoGpu : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// An entry point that throws a CudaError with its name when it fails.
template <class Function>
struct DriverCall {
    DriverCall(const SharedLibrary& library, const char* symbol) : name(symbol) {
        library.require(symbol, unchecked);
    }

    template <class... Arguments>
    void operator()(Arguments... arguments) const {
        const CUresult result = unchecked(arguments...);
        if (result != CUDA_SUCCESS) throw CudaError(result, name);
    }

    const char* name;
    Function* unchecked = nullptr;
};

// cuDeviceGetUuid_v2 where the driver has it, from CUDA 11.4. The older one gives a MIG slice its card's
// UUID.
const char* uuid_entry_point(const SharedLibrary& library);

// Names are stringified as written, so these are the entry points of CUDA 10.2 whatever newer ones cuda.h
// maps them to.
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a declarator
#define WARPTUNE_DRIVER_CALL(member, symbol) \
    DriverCall<decltype(symbol)> member {    \
        library, #symbol                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

struct Driver {
    SharedLibrary library;
    // Set once a kernel hangs or the context is lost: freeing anything would then block or fail.
    bool abandoned = false;

    WARPTUNE_DRIVER_CALL(init, cuInit);
    WARPTUNE_DRIVER_CALL(version, cuDriverGetVersion);
    WARPTUNE_DRIVER_CALL(error_name, cuGetErrorName);
    WARPTUNE_DRIVER_CALL(error_string, cuGetErrorString);
    WARPTUNE_DRIVER_CALL(device_count, cuDeviceGetCount);
    WARPTUNE_DRIVER_CALL(device, cuDeviceGet);
    WARPTUNE_DRIVER_CALL(device_name, cuDeviceGetName);
    WARPTUNE_DRIVER_CALL(device_attribute, cuDeviceGetAttribute);
    WARPTUNE_DRIVER_CALL(device_memory, cuDeviceTotalMem_v2);
    DriverCall<decltype(cuDeviceGetUuid)> device_uuid{library, uuid_entry_point(library)};
    WARPTUNE_DRIVER_CALL(retain_context, cuDevicePrimaryCtxRetain);
    WARPTUNE_DRIVER_CALL(set_context, cuCtxSetCurrent);
    WARPTUNE_DRIVER_CALL(set_limit, cuCtxSetLimit);
    WARPTUNE_DRIVER_CALL(memory_info, cuMemGetInfo_v2);
    WARPTUNE_DRIVER_CALL(allocate, cuMemAlloc_v2);
    WARPTUNE_DRIVER_CALL(allocate_pitched, cuMemAllocPitch_v2);
    WARPTUNE_DRIVER_CALL(free, cuMemFree_v2);
    WARPTUNE_DRIVER_CALL(allocate_host, cuMemHostAlloc);
    WARPTUNE_DRIVER_CALL(host_address, cuMemHostGetDevicePointer_v2);
    WARPTUNE_DRIVER_CALL(free_host, cuMemFreeHost);
    WARPTUNE_DRIVER_CALL(upload, cuMemcpyHtoD_v2);
    WARPTUNE_DRIVER_CALL(download, cuMemcpyDtoH_v2);
    WARPTUNE_DRIVER_CALL(queue_copy, cuMemcpyDtoDAsync_v2);
    WARPTUNE_DRIVER_CALL(copy_2d, cuMemcpy2D_v2);
    WARPTUNE_DRIVER_CALL(queue_set, cuMemsetD8Async);
    WARPTUNE_DRIVER_CALL(load_module, cuModuleLoadData);
    WARPTUNE_DRIVER_CALL(unload_module, cuModuleUnload);
    WARPTUNE_DRIVER_CALL(function, cuModuleGetFunction);
    WARPTUNE_DRIVER_CALL(variable, cuModuleGetGlobal_v2);
    WARPTUNE_DRIVER_CALL(function_attribute, cuFuncGetAttribute);
    WARPTUNE_DRIVER_CALL(set_function_attribute, cuFuncSetAttribute);
    WARPTUNE_DRIVER_CALL(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor);
    WARPTUNE_DRIVER_CALL(launch, cuLaunchKernel);
    WARPTUNE_DRIVER_CALL(create_stream, cuStreamCreate);
    WARPTUNE_DRIVER_CALL(synchronize, cuStreamSynchronize);
    WARPTUNE_DRIVER_CALL(create_event, cuEventCreate);
    WARPTUNE_DRIVER_CALL(destroy_event, cuEventDestroy_v2);
    WARPTUNE_DRIVER_CALL(record_event, cuEventRecord);
    WARPTUNE_DRIVER_CALL(query_event, cuEventQuery);
    WARPTUNE_DRIVER_CALL(elapsed_ms, cuEventElapsedTime);
    WARPTUNE_DRIVER_CALL(create_texture, cuTexObjectCreate);
    WARPTUNE_DRIVER_CALL(destroy_texture, cuTexObjectDestroy);
};

#undef WARPTUNE_DRIVER_CALL

// Opens $WARPTUNE_LIBCUDA, else the system's, on first use. Throws NoGpu if there is none.
Driver& cuda();

}  // namespace warptune
