// Prints, as JSON, the host's time for a launch of each kernel, and for their first launches together with
// the first allocation, at which `run` loads winners. With "short" it launches just enough to be tuned, and
// with "idle" it does not start CUDA.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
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

// A launch that `run` cannot see, since the driver's function comes from the C library's own dlsym.
void launch_unseen(int* sums) {
    using Find = void* (*)(void*, const char*);
    using Launch = int (*)(cudaFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                           unsigned, cudaStream_t, void**, void**);
    static const auto find =
        reinterpret_cast<Find>(dlvsym(dlopen("libc.so.6", RTLD_NOW), "dlsym", "GLIBC_2.34"));
    static const auto launch =
        reinterpret_cast<Launch>(find(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
    static cudaFunction_t function = nullptr;
    if (!function) cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(untuned));
    void* arguments[] = {&sums};
    if (launch(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) != 0) std::abort();
}

// A batch is too short to fill the driver's queue, so the host never waits for the GPU in it.
template <class Launch>
double batch_us(int first, int launches, Launch launch) {
    const double all_us = time_us([&] {
        for (int k = 0; k < launches; k++) launch(first + k);
    });
    cudaDeviceSynchronize();
    return all_us / launches;
}

// The driver's own time differs from process to process by more than `run` adds. So each batch is also
// compared with one of unseen launches, just after it.
template <class Launch>
void print_cost(const char* name, int* sums, Launch launch) {
    constexpr int batches = 31, launches = 100;
    std::vector<double> times_us, beyond_us;
    for (int batch = 0; batch < batches; batch++) {
        times_us.push_back(batch_us(batch * launches, launches, launch));
        beyond_us.push_back(times_us.back() - batch_us(0, launches, [&](int) { launch_unseen(sums); }));
    }
    std::printf(", \"%s_us\": %f, \"%s_beyond_us\": %f", name, median(times_us), name, median(beyond_us));
}

int main(int count, char** words) {
    const std::string mode = count > 1 ? words[1] : "";
    if (mode == "idle") return 0;
    const int rows = 1024, width = 512, weights[4] = {1, 2, 3, 4};
    std::vector<int> values(rows * width);
    for (std::size_t k = 0; k < values.size(); k++) values[k] = static_cast<int>(k * 7919 % 251);
    int *in = nullptr, *sums = nullptr;
    cudaFree(nullptr);  // starts the context
    const double allocating_us = time_us([&] { cudaMalloc(&in, values.size() * sizeof(int)); });
    cudaMalloc(&sums, rows * sizeof(int));
    int* outputs[16];
    for (int*& output : outputs) cudaMalloc(&output, rows * sizeof(int));
    cudaMemcpy(in, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(weight, weights, sizeof weights);

    const auto stepping = [&](int step) { row_sums<<<rows / 128, 128>>>(in, sums, rows, width, step); };
    const auto moving = [&](int turn) {
        row_sums<<<rows / 128, 128>>>(in, outputs[turn % 16], rows, width, 0);
    };
    const auto steady = [&](int) { stepping(0); };
    const auto constant = [&](int) { weighted_sums<<<rows / 128, 128>>>(in, sums, rows, width); };
    const auto other = [&](int) { untuned<<<1, 1>>>(sums); };
    std::printf("{\"first_us\": %f",
                allocating_us + time_us([&] { steady(0), constant(0), cudaDeviceSynchronize(); }));
    if (mode == "short") {
        batch_us(0, 8, steady), batch_us(0, 8, stepping), batch_us(0, 8, constant);
    } else {
        print_cost("steady", sums, steady);
        print_cost("stepping", sums, stepping);
        print_cost("moving", sums, moving);
        print_cost("constant", sums, constant);
        print_cost("untuned", sums, other);
    }
    std::printf("}\n");
    return cudaDeviceSynchronize() != cudaSuccess;
}
