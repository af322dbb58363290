// Has a TILE of its own, and a functor that follows the kernel, as a copy of its operator then does.
#include "image.cuh"

namespace vision {

constexpr int TILE = 5;

template <class In>
__global__ void shift(In in, float* out) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < in.width) out[x] = (make_float2(in(clamped(x + TILE, in.width - 1)), 0) + make_float2(TAPS, 0)).x;
}

struct Reader {
    float* data;
    int width;
    __device__ float operator()(int x) const { return data[x]; }
};

}  // namespace vision
