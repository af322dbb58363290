// A program of the small kernels that kernels.inc lists. It makes as many launches as its first argument
// says, and adds a line to the file that its second names: its CPU time in s, and its peak memory in KiB.
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#define KERNEL(launch) void launch(int* values);
#include "kernels.inc"
#undef KERNEL

void (*const launchers[])(int*) = {
#define KERNEL(launch) launch,
#include "kernels.inc"
};
constexpr long kernels = sizeof launchers / sizeof launchers[0];

// getrusage's peak would include that of the process that started this one.
long peak_kib() {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);)
        if (line.rfind("VmHWM:", 0) == 0) return std::atol(line.c_str() + 6);
    return 0;
}

int main(int, char** argv) {
    const long launches = std::atol(argv[1]);
    int* values = nullptr;
    cudaMalloc(&values, kernels * sizeof(int));
    cudaMemsetAsync(values, 0, kernels * sizeof(int));
    for (long done = 0; done < launches; done++) {
        launchers[done % kernels](values);
        // A GPU's queue is bounded too.
        if (done % 1024 == 0) cudaDeviceSynchronize();
    }
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](const timeval& time) { return time.tv_sec + 1e-6 * time.tv_usec; };
    std::ofstream(argv[2], std::ios::app)
        << seconds(usage.ru_utime) + seconds(usage.ru_stime) << ' ' << peak_kib() << '\n';
}
