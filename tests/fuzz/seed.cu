// Kernels whose PTX and cubin seed the fuzzer. KIND chooses one.
struct View {
    float* data;
    int size;
};

#if KIND == 0
extern "C" __global__ void k(View out, const float4* __restrict__ in) {
    __shared__ float tile[32];
    tile[threadIdx.x] = in[blockIdx.x].y * 0.5f;
    __syncthreads();
    if (out.size > 1) atomicAdd(out.data, tile[31 - threadIdx.x]);
}
#elif KIND == 1
__device__ int table[4] = {1, -2, 3};
__device__ int* entries[2] = {table, table + 1};
__device__ __noinline__ int twice(int* at) {
    return 2 * *at;
}
__device__ int (*function)(int*) = twice;

extern "C" __global__ void __launch_bounds__(64) k(int* out, int n) {
    int own[8] = {n};
    *out = function(entries[n]) + twice(own + n);
    printf("%d", n);
}
#else
extern "C" __global__ void k(double* out, cudaTextureObject_t texture, int n) {
#pragma unroll 1
    for (int i = 0; i < n; i++) out[i] = __shfl_xor_sync(~0U, tex1Dfetch<float>(texture, i), 1) + 1e-3;
}
#endif
