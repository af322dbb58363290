// The fixed part of the shim that gives an export's functions one C signature. export_runner.cpp writes the
// rest.
#pragma once

#include <cuda_runtime.h>
#include <string.h>

#include "tests/differential/shim_call.hpp"

#define SHIM_ENTRY extern "C" __attribute__((visibility("default")))

namespace shim {

inline dim3 dimensions(const unsigned (&sizes)[3]) {
    return dim3(sizes[0], sizes[1], sizes[2]);
}

inline cudaStream_t stream(const ShimCall* call) {
    return static_cast<cudaStream_t>(call->stream);
}

template <class T>
T argument(const ShimCall* call, size_t index) {
    alignas(T) unsigned char bytes[sizeof(T)];
    memcpy(bytes, call->arguments[index], sizeof bytes);
    return *reinterpret_cast<T*>(bytes);
}

// As an application does that asks for more memory than there is, and then makes do with less.
inline void begin(const ShimCall* call) {
    void* memory = nullptr;
    if (call->follows_handled_error) cudaMalloc(&memory, size_t{1} << 50);
}

// Waits, so that textures can be released.
inline ShimResult end(const ShimCall* call, cudaError_t status, const char* route = "") {
    if (call->waits) cudaStreamSynchronize(stream(call));
    cudaGetLastError();
    return {status == cudaSuccess ? nullptr : cudaGetErrorName(status), status == cudaErrorInvalidValue,
            route};
}

}  // namespace shim
