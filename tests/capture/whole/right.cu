// It is built with -DLEAST=0.
static __global__ void step(const int* in, int* out, int n) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n) return;
    int sum = 0;
    for (int k = 0; k < 64; k++) sum += max(in[row * 64 + k], LEAST) / (n / 128);
    out[row] = sum;
}

void right_step(const int* in, int* out, int n) {
    step<<<(n + 63) / 64, 64>>>(in, out, n);
}
