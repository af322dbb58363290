// A stand-in for the CUDA runtime over the test driver: enough to run programs and exports built by nvcc,
// from any thread.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>

// The test driver has the names that every driver has, and not those that this header maps them to.
#undef cuDevicePrimaryCtxReset
#undef cuEventElapsedTime
#undef cuGraphExecKernelNodeSetParams
extern "C" CUresult cuDevicePrimaryCtxReset(CUdevice device);
extern "C" CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node, const void* launch);
extern "C" CUresult cuEventElapsedTime(float* time_ms, CUevent start, CUevent stop);

namespace warptune::testing {

// Gives the calling thread the primary context.
void start_runtime();
// The real runtime is not linked to the driver. It asks dlsym for cuGetProcAddress, and that for the rest.
// With WARPTUNE_TEST_OLD_RUNTIME set, this one is like CUDA 10's, which asks dlsym for each and loads code
// unseen.
void* driver_function(const char* name, const char* symbol);
#define WARPTUNE_SYMBOL_OF(function) #function
#define WARPTUNE_DRIVER(function)                                                        \
    ([] {                                                                                \
        static void* const asked =                                                       \
            warptune::testing::driver_function(#function, WARPTUNE_SYMBOL_OF(function)); \
        return reinterpret_cast<decltype(&(function))>(asked);                           \
    }())

// What a launch is given for a kernel's stub: a CUkernel, unless the runtime is an old one.
CUresult find_kernel(const void* stub, CUfunction* function);
// The runtime's code for it, which is also kept for cudaGetLastError if it is a failure.
cudaError_t noted(CUresult result);
// Of a __constant__ or __device__ variable, by its stand-in on the host.
CUresult find_variable(const void* variable, CUdeviceptr* address, std::size_t* size_bytes);

}  // namespace warptune::testing
