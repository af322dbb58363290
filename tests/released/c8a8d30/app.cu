// A program that knows nothing of warptune. Its first argument picks one way in which programs launch
// kernels.
#include <cuda_runtime.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#ifndef FACTOR
#define FACTOR 2
#endif
#ifndef COUNT_TYPE
#define COUNT_TYPE int
#endif

constexpr int count = 1024;

__global__ void scale(const float* in, float* out, COUNT_TYPE n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = FACTOR * in[i];
}

extern "C" __global__ void plain_c(float* out, float* /* never read */) {
    out[threadIdx.x] += 1;
}

__global__ void twice(float* out) {
    out[threadIdx.x] *= 2;
}

__global__ void twice(int* out) {
    out[threadIdx.x] *= 2;
}

__global__ void smooth(const float* in, float* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i - 1] + in[i] + in[i + 1];
}

__global__ void row_sums(const int* rows, int* sums, int length) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = 0;
    for (int k = 0; k < length; k++) sum += rows[row * length + k];
    sums[row] = sum;
}

__global__ void negate(int* begin, const int* end) {
    int* at = begin + blockIdx.x * blockDim.x + threadIdx.x;
    if (at < end) *at = -*at;
}

struct Scene {
    cudaPitchedPtr image;
    const float* planes[2];
    const float* bias;
    double* unused;
    int shape[2];
    bool type;
};

__constant__ float weights[2];
__constant__ float limits[2] = {1, 2};
__constant__ float steps[2] = {3, 4};
namespace {
__constant__ int shift;
}

namespace dsp {
template <class T, int Power>
__global__ void blend(Scene scene, unsigned long long seed, T most) {
    const int x = threadIdx.x, y = blockIdx.x;
    T value = scene.bias ? scene.bias[x] : steps[x % 2] + limits[y % 2];
    for (int k = 0; k < 2; k++) value += weights[k] * scene.planes[k][y * scene.shape[0] + x];
    if (scene.type) value += (seed >> shift) * Power + seed % 7;
    reinterpret_cast<T*>(static_cast<char*>(scene.image.ptr) + y * scene.image.pitch)[x] = min(value, most);
}
}  // namespace dsp

__global__ void follow(float* const* rows) {
    rows[0][threadIdx.x] = 1;
}

__global__ void follow_number(const size_t* addresses, float* out) {
    out[threadIdx.x] = reinterpret_cast<const float*>(addresses[0])[threadIdx.x];
}

template <class T>
T* fill(T* memory, size_t length) {
    std::vector<T> values(length);
    for (size_t i = 0; i < length; i++) values[i] = static_cast<T>(i * 7 % 101 + 1);
    cudaMemcpy(memory, values.data(), length * sizeof(T), cudaMemcpyHostToDevice);
    return memory;
}

template <class T>
T* filled(size_t length) {
    T* memory = nullptr;
    cudaMalloc(&memory, length * sizeof(T));
    return fill(memory, length);
}

void launch_scene() {
    Scene scene{{}, {filled<float>(count), filled<float>(count)}, nullptr, filled<double>(1), {32, 32}, true};
    cudaMalloc3D(&scene.image, make_cudaExtent(32 * sizeof(float), 32, 1));
    fill(static_cast<char*>(scene.image.ptr), 32 * scene.image.pitch);
    const float values[2] = {0.25F, 0.1F};
    const int bits = 60;
    cudaMemcpyToSymbol(weights, values, sizeof values);
    cudaMemcpyToSymbol(limits, values, sizeof values);
    cudaMemcpyToSymbol(shift, &bits, sizeof bits);
    dsp::blend<float, 3><<<32, 32>>>(scene, 0xF00DFACE12345677, INFINITY);
}

void launch_from_other_allocators() {
    float *managed = nullptr, *pooled = nullptr;
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMallocManaged(&managed, count * sizeof(float));
#if CUDART_VERSION >= 11020
    cudaMallocAsync(&pooled, count * sizeof(float), stream);
#else
    cudaMalloc(&pooled, count * sizeof(float));
#endif
    scale<<<8, 128, 0, stream>>>(fill(managed, count), pooled, count);
}

// In place of a long job: goes on until what it has launched is on record.
void wait_for_report() {
    for (int tries = 0; tries < 200; tries++)
        if (std::system("grep -qsE 'total_ns|grid' \"$WARPTUNE_CAPTURE_FOLDER\"/*.report || ! sleep 0.1") ==
            0)
            return;
}

int main(int argc, char** argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "nothing") return 3;
    float* in = filled<float>(2 * count);
    float* out = filled<float>(count);
    std::puts("the program's own output");
    if (mode == "several") {
        for (const int n : {100, 200, 300}) scale<<<8, 128>>>(in, out, n);
        row_sums<<<2, 64>>>(filled<int>(128 * 512), filled<int>(128), 512);
    } else if (mode == "interrupted") {
        scale<<<8, 128>>>(in, out, count);
        cudaDeviceSynchronize();
        wait_for_report();
        std::raise(SIGINT);
    } else if (mode == "halves") {
        scale<<<8, 128>>>(in, in + count, count);
    } else if (mode == "in-place") {
        scale<<<8, 128>>>(in, in, count);
    } else if (mode == "halo") {
        smooth<<<4, 128>>>(in + 128, out + 1, 512);
    } else if (mode == "range") {
        int* numbers = filled<int>(count);
        negate<<<8, 128>>>(numbers, numbers + 1000);
    } else if (mode == "whole-range") {
        int* numbers = filled<int>(count);
        negate<<<8, 128>>>(numbers, numbers + count);
    } else if (mode == "c" || mode == "killed") {
        plain_c<<<1, 128>>>(out, out + 256);
        if (mode == "killed") std::_Exit(4);
    } else if (mode == "scene") {
        launch_scene();
    } else if (mode == "allocators") {
        launch_from_other_allocators();
    } else if (mode == "pointers") {
        size_t* table = filled<size_t>(1);
        cudaMemcpy(table, &in, sizeof in, cudaMemcpyHostToDevice);
        follow<<<1, 32>>>(reinterpret_cast<float**>(table));
        follow_number<<<1, 32>>>(table, out);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
