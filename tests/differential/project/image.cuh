// What the project's two kernels share.
#pragma once

#include <cstdint>

__host__ __device__ inline float2 operator+(float2 a, float2 b) {
    return make_float2(a.x + b.x, a.y + b.y);
}

namespace vision {

template <class Pixel>
struct Row {
    Pixel* data;
    int width;
    __device__ Pixel& operator[](int x) const { return data[x]; }
};

__host__ __device__ inline int clamped(int x, int last) {
    return x < 0 ? 0 : x > last ? last : x;
}

}  // namespace vision
