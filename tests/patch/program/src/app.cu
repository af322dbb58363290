// Each kernel's threads walk rows of their own, which any winner mends. It prints a sum of all that they
// wrote.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "rows.cuh"

namespace app {

__constant__ int weights[2] = {1, 2};

namespace {

template <int First>
__global__ void weigh(const int* in, int* out, int rows) {
    const int row = own_row();
    if (row >= rows) return;
    int sum = First;
    for (int k = 0; k < width; k++) sum += limited(in[row * width + k]) * weights[k % 2] / (rows / 128);
    out[row] = sum + OFFSET;
}

}  // namespace

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
__device__ inline int on_new_boards(int value) {
    return value;
}
#endif

template <class Number>
__global__ void total(const Number* __restrict__ in, Number* out, int rows) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
    Number sum = on_new_boards(0);
#else
    Number sum = 0;
#endif
    for (int k = 0; k < width; k++) sum += in[row * width + k] * 1024 / (rows / 128);
    out[row] = sum;
}

}  // namespace app

// The kernels have a variable of this name, and so have their copies at the end of the file.
#define row 0

int main(int argc, char** argv) {
    const int rows = argc > 1 ? std::atoi(argv[1]) : 256, weights[] = {3, rows};
    std::vector<int> values(rows * width);
    for (size_t i = 0; i < values.size(); i++) values[i] = static_cast<int>(i * 7 % 101);
    int *in = nullptr, *out = nullptr;
    cudaMalloc(&in, values.size() * sizeof(int));
    cudaMalloc(&out, rows * sizeof(int));
    cudaMemcpy(in, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(app::weights, weights, sizeof weights);
    for (int kernel = 0; kernel < 2; kernel++) {
        if (kernel == 0)
            launch_rows(app::weigh<5>, rows, in, out, rows);
        else
            app::total<<<(rows + 63) / 64, 64>>>(in, out, rows);
        cudaMemcpy(values.data(), out, rows * sizeof(int), cudaMemcpyDeviceToHost);
        unsigned sum = 0;
        for (int i = 0; i < rows; i++) sum = 31 * sum + values[i];
        std::printf("sum %u\n", sum);
    }
    return cudaGetLastError() != cudaSuccess;
}
