// The functions of CUPTI and the driver that the capture library calls. Both are opened at run time.
#pragma once

#include <cupti.h>

#include <string_view>

namespace warptune::capture {

struct Cupti {
    Cupti();

    // Throws, naming the call, unless it succeeded.
    void check(CUptiResult result, std::string_view call) const;

    decltype(cuptiGetResultString)* result_string = nullptr;
    decltype(cuptiSubscribe)* subscribe = nullptr;
    decltype(cuptiEnableCallback)* enable_callback = nullptr;
    decltype(cuptiActivityRegisterCallbacks)* register_buffers = nullptr;
    decltype(cuptiActivityEnable)* enable_activity = nullptr;
    decltype(cuptiActivityGetNextRecord)* next_record = nullptr;
    decltype(cuptiActivityFlushAll)* flush = nullptr;
};

struct Driver {
    Driver();

    void check(CUresult result, std::string_view what) const;

    decltype(cuGetErrorName)* error_name = nullptr;
    CUresult (*synchronize)() = nullptr;
    CUresult (*current_device)(CUdevice*) = nullptr;
    CUresult (*is_capturing)(CUstream, CUstreamCaptureStatus*) = nullptr;
    decltype(cuMemGetAddressRange)* address_range = nullptr;
    decltype(cuPointerGetAttribute)* pointer_attribute = nullptr;
    decltype(cuMemcpyDtoH)* download = nullptr;
    decltype(cuModuleGetGlobal)* variable = nullptr;
    CUresult (*module_of)(CUmodule*, CUfunction) = nullptr;        // from 11.0
    CUresult (*function_of_kernel)(CUfunction*, void*) = nullptr;  // from 12.0
};

// These throw if the library cannot be opened.
const Cupti& cupti();
const Driver& driver();

}  // namespace warptune::capture
