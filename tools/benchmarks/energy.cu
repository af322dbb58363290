// Launches a slow kernel a few times, or back to back for the seconds that it is given. See energy.py.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void row_sums(const float* table, float* sums, int rows, int cols) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int col = 0; col < cols; col++) sum += table[row * cols + col];
    sums[row] = sum;
}

int main(int argc, char** argv) {
    const int rows = 1 << 18, cols = 256;
    std::vector<float> values(size_t{rows} * cols);
    // Power depends on the bits that move, so they vary.
    for (size_t i = 0; i < values.size(); i++)
        values[i] = static_cast<float>(static_cast<unsigned>(i) * 2654435761u) * 0x1p-32f;
    float *table = nullptr, *sums = nullptr;
    cudaMalloc(&table, values.size() * sizeof(float));
    cudaMalloc(&sums, rows * sizeof(float));
    cudaMemcpy(table, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
    const auto launch = [&](int count) {
        for (int k = 0; k < count; k++) row_sums<<<rows / 256, 256>>>(table, sums, rows, cols);
        return cudaDeviceSynchronize() == cudaSuccess;
    };
    if (!launch(5)) return 1;
    if (argc < 2) return 0;

    char card[32] = "";
    cudaDeviceGetPCIBusId(card, sizeof card, 0);
    std::puts(card);
    std::fflush(stdout);
    const auto start = std::chrono::steady_clock::now();
    double elapsed_s = 0, launches = 0;
    for (; elapsed_s < std::atof(argv[1]); launches += 200) {
        if (!launch(200)) return 1;
        elapsed_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::printf("%.9g\n", elapsed_s / launches);
}
