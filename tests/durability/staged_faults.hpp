// Plants faults at chosen stages of a real run of `warptune tune`. This is what its two libraries share.
//
// WARPTUNE_TEST_STAGES lists steps, each `VERB` or `VERB:ENTRY:N:ACTION`. stage_watch.cpp, preloaded into the
// tuner, takes the next step when a worker is sent a request with that verb, and arms the step's fault.
// faulty_cuda.cpp, which the workers open as the driver or NVRTC, fires it at the Nth call of ENTRY from then
// on. ACTION is `kill`, `hang`, `no_memory`, or `slow`, which doubles every later time.
//
// `VERB/TEXT` waits for a request that also holds that text. The two talk through files in the working
// folder.
#pragma once

#include <dlfcn.h>

#include <string>

namespace warptune::staged {

// Holds "N ACTION" until the fault fires.
inline std::string armed_file(const std::string& entry) {
    return entry + ".armed";
}

// Gets a line for each fault that has fired.
inline constexpr const char* fired_file = "fired";

// Gets "PID +1" for each event recorded, and "PID -2" for each pair of them that is read.
inline constexpr const char* timing_file = "timing";

// The function that the caller stands in for.
template <class Function>
Function* real(Function*, const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace warptune::staged
