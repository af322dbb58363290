// Its macros have names that generated code uses too. TAPS comes from -D.
#include "image.cuh"

#define T float
#define status 7
#define AT(x, k) vision::clamped((x) + (k), in.width - 1)

namespace vision {
namespace {

constexpr int TILE = 2;
__constant__ T curve[4];
__device__ int last_width;

template <int Step>
__global__ void smear(Row<T> in, const uint16_t* table, T* out) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= in.width) return;
    float2 sum = make_float2(0, TILE);
    for (int k = 0; k < TAPS; k++) sum = sum + make_float2(in[AT(x, k * Step)], curve[table[x] % 4]);
    out[x] = sum.x + sum.y;
#ifdef NOTES_WIDTH
    if (x == 0) last_width = in.width;
#endif
}

}  // namespace
}  // namespace vision
