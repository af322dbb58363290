// For endurance.py: each VARIANT is different code. All are right and slow, but for 42, which is right and
// fast, and every twentieth, which is fast and has a fault.
#define VARIANT (100 * HUNDREDS + UNITS)
#define FAULT (FAULTS && VARIANT % 20 == 19 ? UNITS / 20 + 1 : 0)

__global__ void twice(const float* in, float* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (FAULT == 1 && i == 0) *(volatile float*)8 = 1;
    if (FAULT == 3 && i == 0) out[n] = 1;
    if (FAULT == 4 && i == 0) __trap();
    // About 3 s, so that it ends even if nothing ends it.
    if (FAULT == 5 && i == 0)
        for (const long long start = clock64(); clock64() - start < 6000000000LL;) {
        }

    float detour = 0;
    if (VARIANT != 42 && !FAULT)
        for (int k = 1; k <= 4; k++) detour += in[(i + k * (n / 5)) % n];
    // The inputs are positive, which the compiler cannot know.
    out[i] = detour < 0 || in[i] < 0 || (FAULT == 2 && i == n / 2) ? -1.0f - VARIANT : 2 * in[i];
}
