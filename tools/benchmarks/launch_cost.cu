// Prints, as JSON, the host's time for a launch of each kernel, and for their first launches together with
// the first allocation, at which `run` loads winners. With "short" it launches just enough to be tuned, and
// with "idle" it does not start CUDA. Otherwise it needs PROGRAM.so, which is this file as a library.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

__constant__ int weight[4];

__global__ void row_sums(const int* in, int* sums, int rows, int width, int step) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    int sum = 0;
    for (int k = 0; k < width; k++) sum += in[row * width + k];
    sums[row] = sum + step;
}

__global__ void weighted_sums(const int* in, int* sums, int rows, int width) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    int sum = 0;
    for (int k = 0; k < width; k++) sum += in[row * width + k] * weight[k % 4];
    sums[row] = sum;
}

__global__ void untuned(int* sums) {
    sums[0] = 0;
}

template <class Work>
double time_us(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

constexpr int rows = 1024, width = 512;

struct Buffers {
    int* in;
    int* outputs[16];
};

enum Kind { steady, stepping, moving, constant, other };

extern "C" void launch(const Buffers& buffers, Kind kind, int turn) {
    int* const sums = buffers.outputs[kind == moving ? turn % 16 : 0];
    if (kind == other)
        untuned<<<1, 1>>>(sums);
    else if (kind == constant)
        weighted_sums<<<rows / 128, 128>>>(buffers.in, sums, rows, width);
    else
        row_sums<<<rows / 128, 128>>>(buffers.in, sums, rows, width, kind == stepping ? turn : 0);
}

using Launch = decltype(&launch);

// A batch is too short to fill the driver's queue, so the host never waits for the GPU in it.
double batch_us(Launch by, const Buffers& buffers, Kind kind, int first, int launches) {
    const double all_us = time_us([&] {
        for (int k = 0; k < launches; k++) by(buffers, kind, first + k);
    });
    cudaDeviceSynchronize();
    return all_us / launches;
}

// The driver's own time differs from process to process by more than `run` adds. So each batch is also
// compared with the same launches, just after it, that `run` cannot see.
void print_cost(const char* name, const Buffers& buffers, Kind kind, Launch unseen) {
    constexpr int batches = 31, launches = 100;
    std::vector<double> times_us, beyond_us;
    for (int first = 0; first < batches * launches; first += launches) {
        times_us.push_back(batch_us(launch, buffers, kind, first, launches));
        beyond_us.push_back(times_us.back() - batch_us(unseen, buffers, kind, first, launches));
    }
    std::printf(", \"%s_us\": %f, \"%s_beyond_us\": %f", name, median(times_us), name, median(beyond_us));
}

int main(int count, char** words) {
    const std::string mode = count > 1 ? words[1] : "";
    if (mode == "idle") return 0;
    const int weights[4] = {1, 2, 3, 4};
    std::vector<int> values(rows * width);
    for (std::size_t k = 0; k < values.size(); k++) values[k] = static_cast<int>(k * 7919 % 251);
    Buffers buffers{};
    cudaFree(nullptr);  // starts the context
    const double allocating_us = time_us([&] { cudaMalloc(&buffers.in, values.size() * sizeof(int)); });
    for (int*& output : buffers.outputs) cudaMalloc(&output, rows * sizeof(int));
    cudaMemcpy(buffers.in, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(weight, weights, sizeof weights);

    const double launching_us = time_us([&] {
        launch(buffers, steady, 0);
        launch(buffers, constant, 0);
        cudaDeviceSynchronize();
    });
    std::printf("{\"first_us\": %f", allocating_us + launching_us);
    if (mode == "short") {
        for (const Kind kind : {steady, stepping, constant}) batch_us(launch, buffers, kind, 0, 8);
    } else {
        // This library's runtime finds the driver through the C library's own dlsym.
        void* const copy = dlopen((words[0] + std::string(".so")).c_str(), RTLD_NOW | RTLD_DEEPBIND);
        if (!copy) throw std::runtime_error(dlerror());
        const auto unseen = reinterpret_cast<Launch>(dlsym(copy, "launch"));
        print_cost("steady", buffers, steady, unseen);
        print_cost("stepping", buffers, stepping, unseen);
        print_cost("moving", buffers, moving, unseen);
        print_cost("constant", buffers, constant, unseen);
        print_cost("untuned", buffers, other, unseen);
    }
    std::printf("}\n");
    return cudaDeviceSynchronize() != cudaSuccess;
}
