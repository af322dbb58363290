// The test driver and NVRTC in one library, with the entry points at which an armed fault can fire.
#include <cuda.h>
#include <nvrtc.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>

#include "tests/durability/staged_faults.hpp"

// Newer headers turn this name into one that older drivers lack.
#undef cuEventElapsedTime

namespace warptune::staged {
namespace {

float slowness = 1;

// Or else kills the process, or hangs it, if that is what is armed.
bool runs_out_of_memory(const std::string& entry) {
    static std::map<std::string, int> calls;
    int call = 0;
    std::string action;
    if (!(std::ifstream(armed_file(entry)) >> call >> action) || ++calls[entry] < call) return false;
    calls.erase(entry);
    std::ofstream(fired_file, std::ios::app) << entry << '\n';
    unlink(armed_file(entry).c_str());
    if (action == "kill") raise(SIGKILL);
    while (action == "hang") pause();
    if (action == "slow") slowness = 2;
    return action == "no_memory";
}

template <class... Parameters>
CUresult call_driver(CUresult (*entry)(Parameters...), const char* name, Parameters... arguments) {
    return runs_out_of_memory(name) ? CUDA_ERROR_OUT_OF_MEMORY : real(entry, name)(arguments...);
}

void note_timing(const char* change) {
    std::ofstream(timing_file, std::ios::app) << getpid() << ' ' << change << '\n';
}

}  // namespace

extern "C" CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return call_driver(cuDevicePrimaryCtxRetain, __func__, context, device);
}

extern "C" CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    return call_driver(cuModuleLoadData, __func__, module, image);
}

extern "C" CUresult cuEventRecord(CUevent event, CUstream stream) {
    note_timing("+1");
    return call_driver(cuEventRecord, __func__, event, stream);
}

extern "C" CUresult cuEventElapsedTime(float* time_ms, CUevent start, CUevent end) {
    const CUresult result = call_driver(cuEventElapsedTime, __func__, time_ms, start, end);
    *time_ms *= slowness;
    note_timing("-2");
    return result;
}

extern "C" nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
    if (runs_out_of_memory(__func__)) return NVRTC_ERROR_OUT_OF_MEMORY;
    return real(nvrtcCompileProgram, __func__)(program, count, options);
}

}  // namespace warptune::staged
