// Stand-ins for the CUDA runtime and CUPTI over the test driver: enough to run programs and exports built by
// nvcc, from any thread, and to watch a program as the real ones do.
#pragma once

#include <cuda_runtime_api.h>
#include <cupti.h>

#include <string_view>

// The test driver has the name that every driver has, and not the one that this header maps it to.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* time_ms, CUevent start, CUevent stop);

namespace warptune::testing {

// Gives the calling thread the primary context. The first call injects what the environment names.
void start_runtime();
// The runtime's code for it, which is also kept for cudaGetLastError if it is a failure.
cudaError_t noted(CUresult result);
// Of a __constant__ or __device__ variable, by its stand-in on the host.
CUresult find_variable(const void* variable, CUdeviceptr* address, std::size_t* size_bytes);

void announce_module(std::string_view image);
// Launches through the test driver, with the subscriber's callbacks around it and an activity record after.
CUresult watched_launch(const char* symbol, const cuLaunchKernel_params& call);

}  // namespace warptune::testing
