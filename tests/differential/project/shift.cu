// Has a TILE of its own.
#include "image.cuh"

namespace vision {

constexpr int TILE = 5;

__global__ void shift(Row<float> in, float* out) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < in.width) out[x] = (make_float2(in[clamped(x + TILE, in.width - 1)], 0) + make_float2(TAPS, 0)).x;
}

}  // namespace vision
