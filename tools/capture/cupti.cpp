#include "tools/capture/cupti.hpp"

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

const Cupti& cupti() {
    static const Cupti functions;
    return functions;
}

}  // namespace warptune::capture
