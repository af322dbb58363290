// Prints, as JSON, the host's time for a launch of each kernel, and for their first launches together with
// the first allocation, at which `run` loads winners. With "short" it launches just enough to be tuned, and
// with "idle" it does not start CUDA.
#include <algorithm>
#include <chrono>
#include <cstdio>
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

// A batch is too short to fill the driver's queue, so the host never waits for the GPU in it.
template <class Launch>
double launch_us(int batches, int launches, Launch launch) {
    std::vector<double> times_us;
    for (int batch = 0; batch < batches; batch++) {
        times_us.push_back(time_us([&] {
            for (int k = 0; k < launches; k++) launch(batch * launches + k);
        }));
        cudaDeviceSynchronize();
    }
    std::sort(times_us.begin(), times_us.end());
    return times_us[times_us.size() / 2] / launches;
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
    cudaMemcpy(in, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(weight, weights, sizeof weights);

    const auto stepping = [&](int step) { row_sums<<<rows / 128, 128>>>(in, sums, rows, width, step); };
    const auto steady = [&](int) { stepping(0); };
    const auto constant = [&](int) { weighted_sums<<<rows / 128, 128>>>(in, sums, rows, width); };
    const auto other = [&](int) { untuned<<<1, 1>>>(sums); };
    std::printf("{\"first_us\": %f",
                allocating_us + time_us([&] { steady(0), constant(0), cudaDeviceSynchronize(); }));
    const int batches = mode == "short" ? 2 : 31, launches = mode == "short" ? 4 : 100;
    std::printf(", \"steady_us\": %f", launch_us(batches, launches, steady));
    std::printf(", \"stepping_us\": %f", launch_us(batches, launches, stepping));
    std::printf(", \"constant_us\": %f", launch_us(batches, launches, constant));
    if (mode != "short") std::printf(", \"untuned_us\": %f", launch_us(batches, launches, other));
    std::printf("}\n");
    return cudaDeviceSynchronize() != cudaSuccess;
}
