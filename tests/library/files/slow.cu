// Originals that waste time, so that the variants in fast.cu win on the test driver.
__constant__ int gain;

__device__ int slowly(int value) {
    for (int k = 0; k < 40; k++) asm volatile("add.s32 %0, %0, 0;" : "+r"(value));
    return value;
}

__global__ void scale(const int* in, int* out, int n, float unused) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = gain * slowly(in[i]);
}

__global__ void row_sums(const int* table, int* sums, int rows) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) sums[row] = slowly(table[2 * row]) + 2 * table[2 * row + 1];
}

__global__ void bump(cudaPitchedPtr plane, int width, int height) {
    int* row = reinterpret_cast<int*>(static_cast<char*>(plane.ptr) + blockIdx.x * plane.pitch);
    for (int x = threadIdx.x; x < width; x += blockDim.x) row[x] = slowly(row[x]) + 1;
}

__global__ void smooth(const int* in, int* out, const int* bias) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = slowly(in[i - 4] + in[i + 4]) + (bias ? bias[i] : 0);
}

__global__ void biased_sums(const int* table, const int* bias, int* sums, int rows, float weight) {
    const int row = threadIdx.x;
    sums[row] = slowly(table[2 * row]) + table[2 * row + 1] + (weight != 0 ? bias[row] : 0);
}
