// What the durability tests tune. Its argument says what it launches, and it prints a sum of the output.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#ifndef LIMIT
#define LIMIT 1000
#endif

constexpr int rows = 64;
constexpr int columns = 64;

__global__ void row_sums(const int* in, int* out, int n) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    int sum = 0;
    for (int k = 0; k < columns; k++) sum += in[row * columns + k] / (n / 32);
    out[row] = sum;
}

// Soon it changes nothing.
__global__ void settle(int* values, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] /= 16;
}

// Soon it writes only NaN.
__global__ void diverge(float* values, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] = sqrtf(values[i] - 1.5F);
}

__global__ void raise_to_limit(int* values, int step) {
    values[threadIdx.x] = min(values[threadIdx.x] + step, LIMIT);
}

template <class T>
T* upload(const std::vector<T>& values) {
    T* memory = nullptr;
    cudaMalloc(&memory, values.size() * sizeof(T));
    cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return memory;
}

volatile std::sig_atomic_t is_interrupted = 0;

int main(int argc, char** argv) {
    const std::string mode = argc > 1 ? argv[1] : "";
    std::vector<int> values(rows * columns);
    for (size_t i = 0; i < values.size(); i++) values[i] = static_cast<int>(i * 7 % 101);
    int* in = upload(values);
    values.resize(rows);
    int* out = upload(values);

    if (mode == "iterate") {
        float* reals = upload(std::vector<float>(rows, 4));
        for (int step = 0; step < 100; step++) {
            const int blocks = step < 3 ? 2 : 1;
            settle<<<blocks, 32>>>(out, 32 * blocks);
            diverge<<<blocks, 32>>>(reals, 32 * blocks);
        }
    } else if (mode == "rise" || mode == "fall") {
        // Only the first launch of one, and all but the first of the other, reach a limit of 500.
        raise_to_limit<<<1, rows>>>(out, mode == "rise" ? 1 : 600);
        for (int step = 0; step < 3; step++) raise_to_limit<<<1, rows>>>(out, mode == "rise" ? 600 : -250);
    } else if (mode == "half") {
        row_sums<<<1, 32>>>(in, out, 32);
    } else {
        row_sums<<<rows / 32, 32>>>(in, out, rows);
    }
    if (mode == "linger") {
        std::signal(SIGINT, [](int) { is_interrupted = 1; });
        cudaDeviceSynchronize();
        std::fputs("lingering\n", stderr);
        for (int waited = 0; waited < 30000 && !is_interrupted; waited++) usleep(10'000);
        return 3;
    }
    cudaMemcpy(values.data(), out, rows * sizeof(int), cudaMemcpyDeviceToHost);
    unsigned sum = 0;
    for (const int value : values) sum = 31 * sum + value;
    std::printf("sum %u\n", sum);
}
