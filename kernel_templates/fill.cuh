// Seeded generators for the fills of a problem file. Each is a function of the element's index, so any
// part of a buffer can be made at any time, and comes out the same on every device.
//
// Generated fill source adds, in this namespace:
//     struct Sizes { long long cols; ... };    a member for each size in alphabetical order (double
//                                              for a fractional one), then `long long warptune_redraw`,
//                                              which is added to every seed
//     __global__ void fill_2(Span, Sizes);     for each buffer with fills, by its place in the call
#pragma once

namespace warptune_fill {

// Elements [first, first + count) of a buffer. They go to `out` in rows of `row_length`, which start
// `pitch_bytes` apart; a dense buffer is a single row. Any one-dimensional launch covers them.
struct Span {
    unsigned char* out;
    long long first;
    long long count;
    long long row_length;
    long long pitch_bytes;
};

template <class Write>
__device__ void for_each_element(const Span& span, long long element_bytes, Write write) {
    const long long threads = static_cast<long long>(gridDim.x) * blockDim.x;
    for (long long k = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; k < span.count;
         k += threads) {
        const long long row = k < span.row_length ? 0 : k / span.row_length;
        write(span.first + k,
              span.out + row * span.pitch_bytes + (k - row * span.row_length) * element_bytes);
    }
}

template <class T>
__device__ void put(unsigned char* at, T value) {
    *reinterpret_cast<T*>(at) = value;
}

template <class T>
__device__ void put_unaligned(unsigned char* at, T value) {
    memcpy(at, &value, sizeof value);
}

// SplitMix64, at position i of the stream that `seed` names.
inline __device__ unsigned long long random_bits(unsigned long long seed, long long i) {
    unsigned long long z = seed + 0x9E3779B97F4A7C15ull * static_cast<unsigned long long>(i + 1);
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
    return z ^ (z >> 31);
}

inline __device__ double random_fraction(unsigned long long seed, long long i) {
    return static_cast<double>(random_bits(seed, i) >> 11) * (1.0 / 9007199254740992.0);
}

// Both ends included.
inline __device__ long long uniform_integer(unsigned long long seed, long long i, long long low,
                                            long long high) {
    const unsigned long long range = static_cast<unsigned long long>(high) - low + 1;
    const unsigned long long bits = random_bits(seed, i);
    return static_cast<long long>(low + (range == 0 ? bits : __umul64hi(bits, range)));
}

inline __device__ double uniform_real(unsigned long long seed, long long i, double low, double high) {
    return low + (high - low) * random_fraction(seed, i);
}

// Single precision inside: small boards have almost no double-precision units.
inline __device__ double normal(unsigned long long seed, long long i, double mean, double deviation) {
    const unsigned long long bits = random_bits(seed, i);
    const float radius = sqrtf(-2 * logf((static_cast<float>(bits >> 40) + 1) / 16777216));
    return mean + deviation * (radius * cospif(static_cast<float>(bits & 0xFFFFFF) / 8388608));
}

// [low, high] is cut into `count` slices, and element i is drawn from slice i.
inline __device__ long long sorted_unique(unsigned long long seed, long long i, long long count,
                                          long long low, long long high) {
    const long long range = high - low + 1;
    const long long width = range / count;
    const double spare = static_cast<double>(range % count) / static_cast<double>(count);
    const long long from = i * width + static_cast<long long>(spare * static_cast<double>(i));
    const long long to = (i + 1) * width + static_cast<long long>(spare * static_cast<double>(i + 1));
    return low + uniform_integer(seed, i, from, to - 1);
}

// A Feistel network permutes the next power of four; walking on until the result is in range
// permutes [0, count).
inline __device__ long long permutation(unsigned long long seed, long long i, long long count) {
    int half_bits = 1;
    while ((1ll << (2 * half_bits)) < count) half_bits++;
    const long long mask = (1ll << half_bits) - 1;
    do {
        long long left = i >> half_bits;
        long long right = i & mask;
        for (int round = 0; round < 4; round++) {
            const long long mixed =
                left ^ (static_cast<long long>(random_bits(seed + round, right) >> 1) & mask);
            left = right;
            right = mixed;
        }
        i = left << half_bits | right;
    } while (i >= count);
    return i;
}

// The bits of the nearest half and bfloat16, without the headers that define those types.
inline __device__ unsigned short half_bits(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

inline __device__ unsigned short bfloat16_bits(float value) {
    const unsigned bits = __float_as_uint(value);
    return static_cast<unsigned short>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

}  // namespace warptune_fill
