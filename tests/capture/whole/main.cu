// A program of several files and a shared library. It prints a sum of all that its kernels wrote.
#include <cstdio>
#include <cstdlib>
#include <vector>

void left_step(const int* in, int* out, int n);
void right_step(const int* in, int* out, int n);
void library_work(const int* in, int* out, int n);

int main(int argc, char** argv) {
    const int n = argc > 1 ? std::atoi(argv[1]) : 256;
    std::vector<int> values(n * 64);
    for (size_t i = 0; i < values.size(); i++) values[i] = static_cast<int>(i * 7 % 101);
    int *in = nullptr, *out = nullptr;
    cudaMalloc(&in, values.size() * sizeof(int));
    cudaMalloc(&out, n * sizeof(int));
    cudaMemcpy(in, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
    unsigned sum = 0;
    for (const auto work : {left_step, left_step, right_step, library_work}) {
        work(in, out, n);
        cudaMemcpy(values.data(), out, n * sizeof(int), cudaMemcpyDeviceToHost);
        for (int i = 0; i < n; i++) sum = 31 * sum + values[i];
    }
    std::printf("sum %u\n", sum);
    return cudaDeviceSynchronize() != cudaSuccess;
}
