#include "tools/capture/libraries.hpp"

#include <fmt/format.h>

#include "core/shared_library.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

Cupti::Cupti() {
    const std::optional<SharedLibrary> library = SharedLibrary::open(cupti_variable, {"libcupti.so"});
    if (!library)
        throw std::runtime_error(fmt::format(
            "the toolkit has no libcupti.so; install CUPTI, or set {} to its file", cupti_variable));
    library->require("cuptiGetResultString", result_string);
    library->require("cuptiSubscribe", subscribe);
    library->require("cuptiEnableCallback", enable_callback);
    library->require("cuptiActivityRegisterCallbacks", register_buffers);
    library->require("cuptiActivityEnable", enable_activity);
    library->require("cuptiActivityGetNextRecord", next_record);
    library->require("cuptiActivityFlushAll", flush);
}

void Cupti::check(CUptiResult result, std::string_view call) const {
    if (result == CUPTI_SUCCESS) return;
    const char* name = "an unknown error";
    result_string(result, &name);
    throw std::runtime_error(fmt::format("{} gives {}", call, name));
}

Driver::Driver() {
    const std::optional<SharedLibrary> library = SharedLibrary::open("WARPTUNE_LIBCUDA", {"libcuda.so.1"});
    if (!library) throw std::runtime_error("cannot open libcuda.so.1");
    library->require("cuGetErrorName", error_name);
    library->require("cuCtxSynchronize", synchronize);
    library->require("cuCtxGetDevice", current_device);
    library->require("cuStreamIsCapturing", is_capturing);
    library->require("cuMemGetAddressRange_v2", address_range);
    library->require("cuPointerGetAttribute", pointer_attribute);
    library->require("cuMemcpyDtoH_v2", download);
    library->require("cuModuleGetGlobal_v2", variable);
    library->find("cuFuncGetModule", module_of);
    library->find("cuKernelGetFunction", function_of_kernel);
}

void Driver::check(CUresult result, std::string_view what) const {
    if (result == CUDA_SUCCESS) return;
    const char* name = nullptr;
    error_name(result, &name);
    throw std::runtime_error(fmt::format("{} gives {}", what, name ? name : "an unknown error"));
}

const Cupti& cupti() {
    static const Cupti functions;
    return functions;
}

const Driver& driver() {
    static const Driver functions;
    return functions;
}

}  // namespace warptune::capture
