// Just enough of the CUDA runtime to run an export on the CPU, one thread after another, under sanitizers.
// The test rewrites `kernel<<<launch>>>` as `fake_launch(kernel, launch)`. Its times mean nothing.
#pragma once

#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

#define CUDART_VERSION 13000
#define __global__
#define __device__
#define __host__
#define __constant__

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorInvalidConfiguration, cudaErrorNotReady };
enum { cudaMemcpyDefault, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum {
    cudaHostAllocMapped,
    cudaEnableDefault,
    cudaDevAttrTextureAlignment,
    cudaDevAttrMaxTexture1DLinearWidth,
    cudaFuncAttributeMaxDynamicSharedMemorySize
};
enum { cudaResourceTypeLinear = 2, cudaChannelFormatKindUnsigned = 1, cudaReadModeElementType = 0 };
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone };
enum cudaStreamCaptureMode { cudaStreamCaptureModeRelaxed };
using cudaStream_t = void*;
using cudaEvent_t = void*;

// clang-format off
struct dim3 { unsigned x, y, z; dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {} };
struct uint4 { unsigned x, y, z, w; };
struct ulonglong2 { unsigned long long x, y; };
struct cudaExtent { size_t width, height, depth; };
struct cudaPitchedPtr { void* ptr; size_t pitch, xsize, ysize; };
struct cudaDeviceProp { char name[32]; int l2CacheSize, multiProcessorCount, major, minor; };
struct cudaFuncAttributes { int maxDynamicSharedSizeBytes, ptxVersion, maxThreadsPerBlock; size_t sharedSizeBytes; };
struct cudaPointerAttributes { cudaMemoryType type; };
struct cudaTextureDesc { int readMode; };
struct cudaResourceDesc { int resType; struct { struct { void* devPtr; int desc; size_t sizeInBytes; } linear; } res; };
using cudaTextureObject_t = const cudaResourceDesc*;

dim3 threadIdx, blockIdx, blockDim, gridDim;
cudaError_t fake_error = cudaSuccess;
int fake_shared_limit = 48 << 10;
int fake_block_limit = 1024;
int fake_ordinal = 0;
int fake_live_textures = 0;
int fake_built_arch = 90;
cudaDeviceProp fake_device = {"fake", 4096, 1, 9, 0};

template <class... Parameters>
std::function<void(Parameters...)> fake_launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                               long long shared = 0, cudaStream_t = nullptr) {
    return [=](Parameters... arguments) {
        if (!grid.x || !grid.y || grid.y > 65535 || !block.x || shared > fake_shared_limit) {
            fake_error = cudaErrorInvalidConfiguration;
            return;
        }
        gridDim = grid, blockDim = block;
        for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
                for (threadIdx.y = 0; threadIdx.y < block.y; threadIdx.y++)
                    for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++) kernel(arguments...);
    };
}

template <class... Parameters, size_t... Index>
cudaError_t fake_launch_with(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** at, size_t shared, std::index_sequence<Index...>) {
    const cudaError_t earlier = std::exchange(fake_error, cudaSuccess);
    fake_launch(kernel, grid, block, shared)(*static_cast<Parameters*>(at[Index])...);
    return fake_error != cudaSuccess ? fake_error : std::exchange(fake_error, earlier);
}
template <class... Parameters>
std::index_sequence_for<Parameters...> fake_indexes(void (*)(Parameters...)) { return {}; }
// As CUDA 12.2 declares it, whose T is never deduced from a kernel.
template <class T>
cudaError_t cudaLaunchKernel(const T* kernel, dim3 grid, dim3 block, void** at, size_t shared, cudaStream_t) {
    return fake_launch_with(kernel, grid, block, at, shared, fake_indexes(kernel));
}
inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes*, const void*) { return cudaSuccess; }
inline cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus*) { return cudaSuccess; }
inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }
inline long long clock64() { static long long now = 0; return now += 100000000; }
inline unsigned long long __shfl_down_sync(unsigned, unsigned long long, int) { return 0; }
inline void atomicAdd(unsigned long long* to, unsigned long long value) { *to += value; }
template <class T> T tex1Dfetch(cudaTextureObject_t texture, int i) {
    if (texture->res.linear.desc != 8 * sizeof(T) || (i + 1) * sizeof(T) > texture->res.linear.sizeInBytes) abort();
    return static_cast<const T*>(texture->res.linear.devPtr)[i];
}

inline cudaError_t cudaGetLastError() { const cudaError_t last = fake_error; fake_error = cudaSuccess; return last; }
inline const char* cudaGetErrorString(cudaError_t error) { return error == cudaErrorInvalidValue ? "invalid value" : "invalid launch"; }
inline cudaError_t cudaMalloc(void** to, size_t bytes) { return posix_memalign(to, 512, bytes) ? cudaErrorInvalidValue : cudaSuccess; }
inline cudaError_t cudaMalloc3D(cudaPitchedPtr* to, cudaExtent extent) {
    to->pitch = (extent.width + 511) / 512 * 512;
    return cudaMalloc(&to->ptr, to->pitch * extent.height * extent.depth);
}
inline cudaError_t cudaFree(void* memory) { free(memory); return cudaSuccess; }
inline cudaError_t cudaHostAlloc(void** to, size_t bytes, int) { return cudaMalloc(to, bytes); }
inline cudaError_t cudaHostGetDevicePointer(void** to, void* host, int) { *to = host; return cudaSuccess; }
inline cudaError_t cudaMemset(void* to, int value, size_t bytes) { memset(to, value, bytes); return cudaSuccess; }
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, int) { memcpy(to, from, bytes); return cudaSuccess; }
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int, cudaStream_t) { return cudaMemcpy(to, from, bytes, 0); }
template <class T> cudaError_t cudaMemcpyToSymbolAsync(const T& to, const void* from, size_t bytes, size_t, int, cudaStream_t) { return cudaMemcpy(const_cast<T*>(&to), from, bytes, 0); }
inline cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) { return {width, height, depth}; }
inline cudaPitchedPtr make_cudaPitchedPtr(void* at, size_t pitch, size_t x, size_t y) { return {at, pitch, x, y}; }
inline cudaError_t cudaGetDevice(int* to) { *to = fake_ordinal; return cudaSuccess; }
inline cudaError_t cudaGetDriverEntryPointByVersion(const char*, void**, int, int, void*) { return cudaErrorInvalidValue; }
inline cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* to, cudaTextureObject_t texture) { *to = *texture; return cudaSuccess; }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* to, int) { *to = fake_device; return cudaSuccess; }
inline cudaError_t cudaDeviceGetAttribute(int* to, int which, int) { *to = which == cudaDevAttrTextureAlignment ? 512 : 1 << 27; return cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaStreamCreate(cudaStream_t*) { return cudaSuccess; }
inline cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventCreate(cudaEvent_t* event) { *event = nullptr; return cudaSuccess; }
inline cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t, cudaEvent_t) { *ms = 1; return cudaSuccess; }
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* to, T*) { *to = {fake_shared_limit, fake_built_arch, fake_block_limit, 0}; return cudaSuccess; }
template <class T> cudaError_t cudaFuncSetAttribute(T*, int, int bytes) {
    if (bytes > 100 << 10) return fake_error = cudaErrorInvalidValue;
    fake_shared_limit = bytes;
    return cudaSuccess;
}
inline int cudaCreateChannelDesc(int x, int y, int z, int w, int) { return x + y + z + w; }
inline cudaError_t cudaCreateTextureObject(cudaTextureObject_t* to, const cudaResourceDesc* resource, const cudaTextureDesc*, void*) {
    *to = new cudaResourceDesc(*resource);
    fake_live_textures++;
    return cudaSuccess;
}
inline cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { delete texture; fake_live_textures--; return cudaSuccess; }
// clang-format on
