// A seed for the `patch` target: many ways to launch one kernel.
#define LAUNCH(kernel, n, ...) kernel<<<((n) + 31) / 32, 32>>>(__VA_ARGS__)

__device__ float helper(float x) {
    return 2 * x;
}

__global__ void k(float* p, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) p[i] = helper(p[i]);
}

template <class Kernel, class... Arguments>
void wrapped(Kernel kernel, Arguments... arguments) {
    kernel<<<dim3(4, 1), {32}, 0, nullptr>>>(arguments...);
}

namespace app {
void run(float* p, int n, const char* note = R"x(<<<)x") {
#if defined(WIDE)
    ::k < <<n>> 5, 32 >>> (p, n);
#else
    LAUNCH(k, n, p, n);
#endif
    auto* chosen = &k;
    (*chosen)<<<1, 32>>>(p, n);
    wrapped(k, p, n);
}
}  // namespace app
