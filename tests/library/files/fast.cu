// The kernels of slow.cu, with every feature that a launcher must serve.
#include <warptune/access.cuh>

__constant__ int gain;

using Ints = warptune::Input<int, warptune::LOAD>;

__global__ void scale(Ints in, int* out, int n, int half) {
    extern __shared__ int staged[];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= half) return;
    staged[15000 + threadIdx.x] = in[2 * i + 1];
    reinterpret_cast<int2*>(out)[i] = make_int2(gain * in[2 * i], gain * staged[15000 + threadIdx.x]);
}

__global__ void row_sums(Ints table, int* sums, int rows) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) sums[row] = table[row] + 2 * table[rows + row];
}

__global__ void bump(cudaPitchedPtr plane, Ints cells, int width) {
    const int first = blockIdx.x * (plane.pitch / sizeof(int));
    for (int x = threadIdx.x; x < width; x += blockDim.x)
        static_cast<int*>(plane.ptr)[first + x] = cells[first + x] + 1;
}

__global__ void smooth(const int* in, int* out) {
    const int i = blockIdx.x * BLOCK + threadIdx.x;
    out[i] = in[i - 4] + in[i + 4];
}

__global__ void biased_sums(const int* table, Ints bias, int* sums, int rows, float weight) {
    const int row = threadIdx.x;
    sums[row] = table[row] + table[rows + row] + (weight != 0 ? bias[row] : 0);
}
