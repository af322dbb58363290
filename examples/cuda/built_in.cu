// Runs the `gather` winners that warptune_add_kernel has compiled in. Needs no library or database to run.
#include <cstdio>

#include "gather_tuned.cuh"

const unsigned cols = 64, rows = 32, levels = 256, pixels = cols * rows;

int main() {
    unsigned *level, *table, *image;
    if (cudaMallocManaged(&level, pixels * sizeof *level) ||
        cudaMallocManaged(&image, pixels * sizeof *image) ||
        cudaMallocManaged(&table, pixels * levels * sizeof *table)) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
        return 1;
    }
    for (unsigned i = 0; i < pixels; i++) level[i] = i * 7 % levels;
    for (unsigned i = 0; i < pixels * levels; i++) table[i] = i;

    // In place of lookup<<<grid, block>>>(level, table, image, cols, rows, levels).
    const dim3 grid(cols / 32, rows / 16), block(32, 16);
    const cudaError_t status = gather_launch(grid, block, level, table, image, cols, rows, levels);
    bool right = status == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
    for (unsigned i = 0; right && i < pixels; i++) right = image[i] == i * levels + level[i];
    std::printf("route: %s\n%s\n", gather_route, right ? "PASS" : "FAIL");
    return right ? 0 : 1;
}
