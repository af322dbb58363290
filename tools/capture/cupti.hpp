// The functions of CUPTI that the capture library calls. It is opened at run time.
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

// Throws if the library cannot be opened.
const Cupti& cupti();

}  // namespace warptune::capture
