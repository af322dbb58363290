// blur, tuned by warptune 0.1.0 on 2026-12-29 03:50 UTC.
//
// Device         NVIDIA H100 80GB HBM3 (sm_90), driver for CUDA 13.0, NVRTC 13.0
// Input          captured
// Cache          cold: L2 flushed before each launch
// Configuration  args.aligned=True, args.constants=integers, args.restrict=True, block.order=yx, block.x=1,
//                block.y=256, items.adjacent=True, items.axis=y, items.count=4, launch.bounds=max_occupancy,
//                layout.in=as_written, load.in=plain, unroll.line9=32
// Original       575.71 us (95% interval 575.58 to 575.84)
// Tuned          46.30 us (95% interval 46.14 to 46.46)
// Speed-up       12.43x (95% interval 12.40 to 12.48)
// Other scalars  It is only for the tuned values of width, height, radius. With another, a general variant
//                runs, which gained 5.81x (5.80 to 5.82).
// Output         the original's, bit for bit, on the tuning data; floating-point sums are not reordered
//
// Call this in place of blur<<<grid, block>>>(...), with the same launch and arguments:
//     cudaError_t blur_launch(dim3 grid, dim3 block, float* out, float* in, int width, int height,
//                             int radius, size_t out_length, size_t in_length, cudaStream_t stream = 0);
// out_length is the number of elements in out.
// in_length is the number of elements in in.
//
// The launcher runs the tuned kernel if:
//   - width is 4096
//   - height is 4096
//   - radius is 3
//   - blockDim.x is 32
//   - gridDim.x <= 134215680
//   - blockDim.y is 8
//   - gridDim.y <= 536862720
//   - blockDim.z is 1
//   - in's address is a multiple of 16 bytes
//   - out's address is a multiple of 16 bytes
//   - no buffer that is written overlaps another
//   - the arguments give it a launch within the device's limits
// Otherwise it runs the general kernel if:
//   - blockDim.x is 32
//   - gridDim.x <= 134215680
//   - blockDim.y is 8
//   - gridDim.y <= 536862720
//   - blockDim.z is 1
//   - gridDim.x * gridDim.y * gridDim.z >= 256
//   - in's address is a multiple of 16 bytes
//   - out's address is a multiple of 16 bytes
//   - no buffer that is written overlaps another
//   - the arguments give it a launch within the device's limits
// Otherwise it runs the original.
//
// Build it, or #include it in one of your .cu files:
//     nvcc -arch=sm_90 -c tuned.cu
// Check it against the original, and time both:
//     nvcc -arch=sm_90 -DWARPTUNE_SELFTEST tuned.cu -o selftest
//     ./selftest [--no-timing]

#include <cuda_runtime.h>
#include <math.h>
#include <string.h>

namespace warptune {

// Lets neighbouring accesses merge into wide ones. The launcher checks that it is true.
template <int Bytes, class T>
__device__ __forceinline__ T* aligned(T* pointer) {
    return static_cast<T*>(__builtin_assume_aligned(pointer, Bytes));
}

template <class Bound>
__device__ __forceinline__ bool is_below(size_t position, Bound bound) {
    return position <= 0x7fffffff && static_cast<int>(position) < bound;
}

// States what is_below has shown, in each form that a kernel's own bounds check is likely to have.
// The compiler then drops that check, and is free to issue several items' loads together.
template <unsigned Width, class Bound>
__device__ __forceinline__ void assume_below(unsigned block, unsigned thread, Bound bound) {
    const unsigned position = block * Width + thread;
    __builtin_assume(position < bound);
    __builtin_assume(static_cast<int>(position) < bound);
    if (sizeof(Bound) > sizeof(position)) __builtin_assume(size_t{block} * Width + thread < bound);
}

}  // namespace warptune

__device__ __forceinline__ void blur_thread(float* out, float* in, int width, int height, int radius,
    const uint3 threadIdx, const uint3 blockIdx, const dim3 blockDim) {
    int y = blockIdx.x * blockDim.x + threadIdx.x;
    int x = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
#pragma unroll 32
    for (int k = -radius; k <= radius; k++) sum += in[y * width + min(max(x + k, 0), width - 1)];
    out[y * width + x] = sum / (2 * radius + 1);
}

namespace tuned {

__global__ void __launch_bounds__(256, 8) blur(float* out, float* __restrict__ in, int width, int height,
    int radius, unsigned grid_y) {
    // This thread's place in the original launch, counted in threads.
    const unsigned x = blockIdx.y;
    const unsigned first_y = blockIdx.x * 1024 + threadIdx.x * 4;
    // Away from the edge, no check stands between the items' loads.
    if (first_y + 3 < grid_y * 8 &&
        warptune::is_below(x, 4096) &&
        warptune::is_below(first_y + 3, 4096)) {
#pragma unroll
        for (unsigned item = 0; item < 4; ++item) {
            warptune::assume_below<32>(x / 32, x % 32, 4096);
            warptune::assume_below<8>(first_y / 8, first_y % 8 + item, 4096);
            blur_thread(warptune::aligned<16>(out), warptune::aligned<16>(in), /* width */ 4096,
                        /* height */ 4096, /* radius */ 3, make_uint3(x % 32, first_y % 8 + item, 0),
                        make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1));
        }
    } else {
#pragma unroll 1
        for (unsigned item = 0; item < 4; ++item) {
            if (first_y + item >= grid_y * 8) return;
            blur_thread(warptune::aligned<16>(out), warptune::aligned<16>(in), /* width */ 4096,
                        /* height */ 4096, /* radius */ 3, make_uint3(x % 32, first_y % 8 + item, 0),
                        make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1));
        }
    }
}

}  // namespace tuned

namespace general {

__global__ void __launch_bounds__(256, 8) blur(float* out, float* __restrict__ in, int width, int height,
    int radius, unsigned grid_y) {
    // This thread's place in the original launch, counted in threads.
    const unsigned x = blockIdx.y;
    const unsigned first_y = blockIdx.x * 1024 + threadIdx.x * 4;
    // Away from the edge, no check stands between the items' loads.
    if (first_y + 3 < grid_y * 8 &&
        warptune::is_below(x, width) &&
        warptune::is_below(first_y + 3, height)) {
#pragma unroll
        for (unsigned item = 0; item < 4; ++item) {
            warptune::assume_below<32>(x / 32, x % 32, width);
            warptune::assume_below<8>(first_y / 8, first_y % 8 + item, height);
            blur_thread(warptune::aligned<16>(out), warptune::aligned<16>(in), width, height, radius,
                        make_uint3(x % 32, first_y % 8 + item, 0),
                        make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1));
        }
    } else {
#pragma unroll 1
        for (unsigned item = 0; item < 4; ++item) {
            if (first_y + item >= grid_y * 8) return;
            blur_thread(warptune::aligned<16>(out), warptune::aligned<16>(in), width, height, radius,
                        make_uint3(x % 32, first_y % 8 + item, 0),
                        make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1));
        }
    }
}

}  // namespace general

namespace original {

__global__ void blur(float* out, float* in, int width, int height, int radius) {
    int y = blockIdx.x * blockDim.x + threadIdx.x;
    int x = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int k = -radius; k <= radius; k++) sum += in[y * width + min(max(x + k, 0), width - 1)];
    out[y * width + x] = sum / (2 * radius + 1);
}

}  // namespace original

namespace blur_detail {

// launch: kernel<<<...>>>, with a status of its own. cudaGetLastError would also give an earlier call's.
template <class... Parameters>
auto launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    return [=](Parameters... arguments) {
        void* addresses[] = {const_cast<char*>(reinterpret_cast<const char*>(&arguments))...};
        return cudaLaunchKernel(kernel, grid, block, addresses, shared_bytes, stream);
    };
}

// aligned: whether the address is a multiple of `bytes`.
inline bool aligned(const volatile void* address, size_t bytes) {
    return reinterpret_cast<size_t>(address) % bytes == 0;
}

// apart: whether two buffers share no byte.
inline bool apart(const volatile void* a, long long a_bytes, const volatile void* b, long long b_bytes) {
    const size_t from = reinterpret_cast<size_t>(a), to = reinterpret_cast<size_t>(b);
    if (a_bytes < (a ? 1 : 0) || b_bytes < (b ? 1 : 0)) return false;  // a length of 0 may mean unknown
    return from <= to ? to - from >= static_cast<size_t>(a_bytes) : from - to >= static_cast<size_t>(b_bytes);
}

// grid_of: a grid, with x = 0 if it is empty or larger than a device takes.
inline dim3 grid_of(long long x, long long y, long long z) {
    if (x < 1 || y < 1 || z < 1 || x > 2147483647 || y > 65535 || z > 65535) return dim3(0);
    return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
}

}  // namespace blur_detail

// The route that this thread's last launch took, to check that it is the tuned one.
thread_local const char* blur_route = "none";

// args.aligned=True, args.constants=integers, args.restrict=True, block.order=yx, block.x=1, block.y=256,
// items.adjacent=True, items.axis=y, items.count=4, launch.bounds=max_occupancy, layout.in=as_written,
// load.in=plain, unroll.line9=32
static bool blur_try_tuned(cudaError_t* status, dim3 grid, dim3 block, float* out, float* in, int width,
                           int height, int radius, size_t out_length, size_t in_length,
                           cudaStream_t stream) {
    const long long blockDim_x = block.x;
    const long long blockDim_y = block.y;
    const long long blockDim_z = block.z;
    const long long gridDim_x = grid.x;
    const long long gridDim_y = grid.y;
    const long long gridDim_z = grid.z;
    const long long height_wide = static_cast<long long>(height);
    const long long in_length_ = static_cast<long long>(in_length);
    const long long out_length_ = static_cast<long long>(out_length);
    const long long radius_wide = static_cast<long long>(radius);
    const long long width_wide = static_cast<long long>(width);
    const bool in_range = out_length_ >= 0 && static_cast<double>(out_length_) < 1e+18 && in_length_ >= 0 &&
                          static_cast<double>(in_length_) < 1e+18 && gridDim_y >= 0;
    if (!in_range) return false;
    const bool as_tuned = width_wide == 4096 && height_wide == 4096 && radius_wide == 3 && blockDim_x == 32 &&
                          gridDim_x <= 134215680 && blockDim_y == 8 && gridDim_y <= 536862720 &&
                          blockDim_z == 1;
    if (!as_tuned) return false;
    const long long out_bytes = out_length_ * 4;
    const long long in_bytes = in_length_ * 4;
    const bool buffers_suit = blur_detail::aligned(in, 16) && blur_detail::aligned(out, 16) &&
                              blur_detail::apart(out, out_bytes, in, in_bytes);
    if (!buffers_suit) return false;
    const dim3 own_grid = blur_detail::grid_of((gridDim_y + 127) / 128, gridDim_x * 32, gridDim_z);
    const bool launchable = own_grid.x != 0;
    if (!launchable) return false;
    blur_route = "tuned";
    *status = blur_detail::launch(::tuned::blur, own_grid, dim3(256), 0, stream)(
        out, in, width, height, radius, static_cast<unsigned int>(gridDim_y));
    return true;
}

// args.aligned=True, args.constants=none, args.restrict=True, block.order=yx, block.x=1, block.y=256,
// items.adjacent=True, items.axis=y, items.count=4, launch.bounds=max_occupancy, layout.in=as_written,
// load.in=plain, unroll.line9=32
static bool blur_try_general(cudaError_t* status, dim3 grid, dim3 block, float* out, float* in, int width,
                             int height, int radius, size_t out_length, size_t in_length,
                             cudaStream_t stream) {
    const long long blockDim_x = block.x;
    const long long blockDim_y = block.y;
    const long long blockDim_z = block.z;
    const long long gridDim_x = grid.x;
    const long long gridDim_y = grid.y;
    const long long gridDim_z = grid.z;
    const long long in_length_ = static_cast<long long>(in_length);
    const long long out_length_ = static_cast<long long>(out_length);
    const bool in_range = static_cast<double>(gridDim_x) * gridDim_y < 1e+18 &&
                          static_cast<double>(gridDim_x * gridDim_y) * gridDim_z < 1e+18 &&
                          out_length_ >= 0 && static_cast<double>(out_length_) < 1e+18 && in_length_ >= 0 &&
                          static_cast<double>(in_length_) < 1e+18 && gridDim_y >= 0;
    if (!in_range) return false;
    const bool as_tuned = blockDim_x == 32 && gridDim_x <= 134215680 && blockDim_y == 8 &&
                          gridDim_y <= 536862720 && blockDim_z == 1 &&
                          gridDim_x * gridDim_y * gridDim_z >= 256;
    if (!as_tuned) return false;
    const long long out_bytes = out_length_ * 4;
    const long long in_bytes = in_length_ * 4;
    const bool buffers_suit = blur_detail::aligned(in, 16) && blur_detail::aligned(out, 16) &&
                              blur_detail::apart(out, out_bytes, in, in_bytes);
    if (!buffers_suit) return false;
    const dim3 own_grid = blur_detail::grid_of((gridDim_y + 127) / 128, gridDim_x * 32, gridDim_z);
    const bool launchable = own_grid.x != 0;
    if (!launchable) return false;
    blur_route = "general";
    *status = blur_detail::launch(::general::blur, own_grid, dim3(256), 0, stream)(
        out, in, width, height, radius, static_cast<unsigned int>(gridDim_y));
    return true;
}

static cudaError_t blur_run_original(dim3 grid, dim3 block, float* out, float* in, int width, int height,
                                     int radius, cudaStream_t stream) {
    blur_route = "original";
    return blur_detail::launch(::original::blur, grid, block, 0, stream)(out, in, width, height, radius);
}

cudaError_t blur_launch(dim3 grid, dim3 block, float* out, float* in, int width, int height, int radius,
                        size_t out_length, size_t in_length, cudaStream_t stream = 0) {
    blur_route = "none";
    cudaError_t status = cudaSuccess;
    if (blur_try_tuned(&status, grid, block, out, in, width, height, radius, out_length, in_length, stream))
        return status;
    if (blur_try_general(&status, grid, block, out, in, width, height, radius, out_length, in_length,
                         stream))
        return status;
    return blur_run_original(grid, block, out, in, width, height, radius, stream);
}

#ifdef WARPTUNE_SELFTEST  // to the end of the file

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

namespace warptune_fill {

struct Sizes {
    long long warptune_redraw;
};

}  // namespace warptune_fill

#ifndef __CUDACC_RTC__
#include <string.h>
#endif

#ifdef __CUDACC__
#define WARPTUNE_ANYWHERE inline __host__ __device__
#else
#define WARPTUNE_ANYWHERE inline
#endif

namespace warptune_compare {

using Word = unsigned long long;

// How to compare the byte at one offset of an element. Floats match when
// |got - want| <= tolerance * max(|want|, scale), and with no tolerance only when their bits do.
struct ByteRule {
    enum Kind : unsigned char { exact, padding, f16, bf16, f32, f64 };
    Kind kind;
    unsigned char before;  // bytes since its scalar began
    unsigned char size_bytes;
    double tolerance;
    double scale;
};

struct Comparison {
    const unsigned char* got;
    const unsigned char* want;
    const unsigned char* unwritten;  // if not null, a scalar is skipped where `want` equals this
    const ByteRule* rules;           // one for each byte of an element
    Word size_bytes;
    Word pitch_bytes;  // past `row_bytes` in each pitch, bytes compare exactly
    Word row_bytes;
    unsigned element_bytes;
};

struct Differences {
    Word count = 0;  // of the scalars that do not match
    Word first = ~0ull;
    Word last = 0;
    bool any = false;  // of bits, even within the tolerance
    double worst = 0;  // the tolerance at which all would match
};

constexpr double beyond_any_tolerance = 1e300;

// Records that may come in any order. Each has `record_bytes` in each of the parts.
struct List {
    struct Part {
        const unsigned char* data;
        const ByteRule* rules;
        Word size_bytes;
        unsigned element_bytes;
        unsigned record_bytes;
    };
    static constexpr int most_parts = 16;

    Part part[most_parts];  // NOLINT(modernize-avoid-c-arrays)
    int parts;
    Word records;
};

// A bijection, in which each bit of the result depends on every bit of the word.
WARPTUNE_ANYWHERE Word mixed(Word z) {
    z = (z ^ z >> 32) * 0xBF58476D1CE4E5B9ull;
    z = (z ^ z >> 29) * 0x94D049BB133111EBull;
    return z ^ z >> 32;
}

// Byte by byte, since a packed struct's scalars are not aligned.
WARPTUNE_ANYWHERE Word scalar_bits(const unsigned char* at, int size_bytes) {
    Word bits = 0;
    for (int k = 0; k < size_bytes; k++) bits |= static_cast<Word>(at[k]) << 8 * k;
    return bits;
}

WARPTUNE_ANYWHERE double real_value(Word bits, ByteRule::Kind kind) {
    double wide = 0;
    memcpy(&wide, &bits, sizeof wide);
    if (kind == ByteRule::f64) return wide;
    auto word = static_cast<unsigned>(kind == ByteRule::bf16 ? bits << 16 : bits);
    // In a float's fields, a half is 2^112 times too small.
    if (kind == ByteRule::f16)
        word = (word & 0x8000) << 16 | (word & 0x7FFF) << 13 | ((word & 0x7C00) == 0x7C00 ? 0x7F800000 : 0);
    float narrow = 0;
    memcpy(&narrow, &word, sizeof narrow);
    return kind == ByteRule::f16 ? narrow * 5192296858534827628530496329220096.0 : narrow;
}

// The least tolerance at which two scalars with different bits match. NaN and infinity match only themselves.
WARPTUNE_ANYWHERE double deviation(Word got_bits, Word want_bits, const ByteRule& rule) {
    if (rule.kind == ByteRule::exact) return beyond_any_tolerance;
    const double got = real_value(got_bits, rule.kind);
    const double want = real_value(want_bits, rule.kind);
    if (got == want || (got != got && want != want)) return 0;  // NOLINT(misc-redundant-expression)
    const double magnitude = want < 0 ? -want : want;
    const double ratio =
        (got < want ? want - got : got - want) / (magnitude > rule.scale ? magnitude : rule.scale);
    return ratio < beyond_any_tolerance ? ratio : beyond_any_tolerance;
}

// Compares the scalars that have a byte from `begin` to before `end`.
WARPTUNE_ANYWHERE void compare_range(const Comparison& job, Word begin, Word end, Differences& found) {
    for (Word at = begin; at < end && at < job.size_bytes;) {
        const Word in_row = at < job.pitch_bytes ? at : at % job.pitch_bytes;
        const ByteRule rule = in_row < job.row_bytes ? job.rules[in_row % job.element_bytes]
                                                     : ByteRule{ByteRule::exact, 0, 1, 0, 0};
        const Word start = at - rule.before;
        at = start + rule.size_bytes;
        const Word got = scalar_bits(job.got + start, rule.size_bytes);
        const Word want = scalar_bits(job.want + start, rule.size_bytes);
        if (got == want || rule.kind == ByteRule::padding) continue;
        if (job.unwritten && scalar_bits(job.unwritten + start, rule.size_bytes) == want) continue;
        const double needed = deviation(got, want, rule);
        found.any = true;
        found.worst = needed > found.worst ? needed : found.worst;
        if (rule.tolerance > 0 && needed <= rule.tolerance) continue;
        found.count++;
        found.first = start < found.first ? start : found.first;
        found.last = start;
    }
}

// Two lists hold the same records, bit for bit, when the sums of these are equal.
WARPTUNE_ANYWHERE Word record_hash(const List& list, Word record) {
    Word hash = 0x9E3779B97F4A7C15ull;
    for (int k = 0; k < list.parts; k++) {
        const List::Part& part = list.part[k];
        const Word first = record * part.record_bytes;
        for (unsigned at = 0; at < part.record_bytes && first + at < part.size_bytes; at++)
            if (part.rules[at % part.element_bytes].kind != ByteRule::padding)
                hash = mixed(hash + part.data[first + at] + 1);
    }
    return hash;
}

}  // namespace warptune_compare

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <vector>


namespace warptune_compare {

// `count` scalars in a row in each element. Bytes that no field covers are padding.
struct Field {
    ByteRule::Kind kind;
    size_t scalar_bytes, offset_bytes, count;
    double tolerance;
    size_t group;  // the fields of one name, in an array of structs, share a scale
};

struct Output {
    size_t element_bytes, rows, row_length, pitch_bytes;
    std::vector<Field> fields;
    // Fetches some bytes of the buffer, as it began and as the original left it.
    std::function<void(size_t offset_bytes, size_t size_bytes, unsigned char* before, unsigned char* after)>
        read;
};

struct Rules {
    std::vector<ByteRule> bytes;  // of an element
    bool only_nans;               // the floats that the original was seen to write are all NaN
};

// Whole elements, as they began and as the original left them.
struct Sample {
    std::vector<unsigned char> before, after;

    void add(const Output& output, size_t first, size_t most) {
        const size_t column = first % output.row_length, kept_bytes = after.size();
        const size_t size_bytes = std::min(most, output.row_length - column) * output.element_bytes;
        before.resize(kept_bytes + size_bytes);
        after.resize(kept_bytes + size_bytes);
        output.read(first / output.row_length * output.pitch_bytes + column * output.element_bytes,
                    size_bytes, &before[kept_bytes], &after[kept_bytes]);
    }
};

// 32 runs of 4 KiB, spread evenly. If they miss all that was written, the first stretch that has some.
inline Sample sample_of(const Output& output) {
    const size_t elements = output.rows * output.row_length, run_length = 4096 / output.element_bytes + 1;
    Sample sample;
    for (size_t first = 0; first < elements; first += std::max(run_length, elements / 32 + 1))
        sample.add(output, first, run_length);
    for (size_t first = 0; first < elements && sample.before == sample.after;
         first += sample.after.size() / output.element_bytes) {
        sample = Sample();
        sample.add(output, first, 256 * run_length);
    }
    return sample;
}

// The lower quartile of the distinct ones, so that neither a few huge values nor a huge mark in most places
// (a mask, a distance not yet found) loosens the check of the others.
inline double scale_of(std::vector<double>& magnitudes) {
    std::sort(magnitudes.begin(), magnitudes.end());
    magnitudes.erase(std::unique(magnitudes.begin(), magnitudes.end()), magnitudes.end());
    return magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 4];
}

inline Rules learn_rules(const Output& output) {
    const auto is_float = [](const Field& field) { return field.kind != ByteRule::exact; };
    const Sample sample =
        std::any_of(output.fields.begin(), output.fields.end(), is_float) ? sample_of(output) : Sample();
    std::map<size_t, std::vector<double>> magnitudes;  // by group: those written that are finite and not zero
    bool has_nans = false, has_numbers = false;
    for (const Field& field : output.fields)
        for (size_t k = 0; is_float(field) && k < sample.after.size() / output.element_bytes * field.count;
             k++) {
            const size_t at = k / field.count * output.element_bytes + field.offset_bytes +
                              k % field.count * field.scalar_bytes;
            const Word bits = scalar_bits(&sample.after[at], static_cast<int>(field.scalar_bytes));
            if (bits == scalar_bits(&sample.before[at], static_cast<int>(field.scalar_bytes))) continue;
            const double value = std::fabs(real_value(bits, field.kind));
            (std::isnan(value) ? has_nans : has_numbers) = true;
            if (std::isfinite(value) && value > 0) magnitudes[field.group].push_back(value);
        }
    std::map<size_t, double> scales;
    for (auto& group : magnitudes) scales[group.first] = scale_of(group.second);

    // Only the bits can be compared in a type that has no known fields, and where a union's members overlap.
    Rules bits{std::vector<ByteRule>(output.element_bytes, {ByteRule::exact, 0, 1, 0, 0}), false};
    if (output.fields.empty()) return bits;
    Rules rules{std::vector<ByteRule>(output.element_bytes, {ByteRule::padding, 0, 1, 0, 0}),
                has_nans && !has_numbers};
    for (const Field& field : output.fields)
        for (size_t k = 0; k < field.count * field.scalar_bytes; k++) {
            ByteRule& rule = rules.bytes[field.offset_bytes + k];
            if (rule.kind != ByteRule::padding) return bits;
            rule = {field.kind, static_cast<unsigned char>(k % field.scalar_bytes),
                    static_cast<unsigned char>(field.scalar_bytes), field.tolerance, scales[field.group]};
        }
    return rules;
}

inline void add_part(List& list, const List::Part& part) {
    list.part[list.parts++] = part;
    list.records = std::max(list.records, (part.size_bytes + part.record_bytes - 1) / part.record_bytes);
}

}  // namespace warptune_compare

// The self-test's buffers: makes their contents, and compares them with the original's output.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#define WARPTUNE_MUST(call) warptune_selftest::must((call), #call)

namespace warptune_selftest {

[[noreturn]] inline void fail(const std::string& why) {
    std::printf("FAIL: %s\n", why.c_str());
    std::exit(1);
}

inline void must(cudaError_t status, const char* call) {
    if (status != cudaSuccess) fail(std::string(call) + ": " + cudaGetErrorString(status));
}

static __global__ void add_up(const unsigned char* data, size_t bytes, unsigned long long* total) {
    unsigned long long sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes; i += gridDim.x * blockDim.x) {
        const unsigned long long mixed = (i << 8 | data[i]) * 0x9E3779B97F4A7C15ull;
        sum += mixed ^ mixed >> 32;
    }
    atomicAdd(total, sum);
}

inline unsigned char* device_bytes(size_t bytes, int value) {
    void* memory = nullptr;
    if (bytes > 0) WARPTUNE_MUST(cudaMalloc(&memory, bytes));
    if (bytes > 0) WARPTUNE_MUST(cudaMemset(memory, value, bytes));
    return static_cast<unsigned char*>(memory);
}

inline double median(std::vector<double> values) {
    if (values.empty()) return 0;
    std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
    return values[values.size() / 2];
}

using Bytes = std::vector<unsigned char>;

const int poison = 0xFF;  // a NaN in every float type

struct Buffer {
    std::string name;
    size_t element_bytes = 1;
    std::vector<long long> shape;
    std::vector<warptune_compare::Field> fields;
    unsigned record_bytes = 0, list = 0;  // if its records come in any order, and which buffers share them
    int parameter = -1;                   // none for a symbol
    size_t offset_bytes = 0;
    size_t lead_bytes = 0;  // from the start of its memory to the kernel's pointer
    bool pitched = false;
    Buffer* owner = this;  // of its memory
    std::string file;
    long long file_offset_bytes = 0;
    std::function<void(unsigned char* out, long long count, long long row_length, long long pitch_bytes)>
        fill;
    std::function<cudaError_t(const void*from, void*to)> to_relaid, to_plain;
    size_t relaid_bytes = 0;

    unsigned char *data = nullptr, *relaid = nullptr;
    size_t bytes = 0, pitch = 0;
    bool written = false;  // through any buffer that shares its memory; set for the owner
    Bytes want;
    std::vector<warptune_compare::ByteRule> rules;

    size_t product(size_t first, size_t end) const {
        size_t count = 1;
        for (size_t i = first; i < end && i < shape.size(); i++) count *= static_cast<size_t>(shape[i]);
        return count;
    }
    size_t length() const { return product(0, shape.size()); }
    size_t rows() const { return pitched ? product(0, shape.size() - 1) : 1; }
    size_t row_length() const { return pitched ? static_cast<size_t>(shape.back()) : length(); }
    size_t height() const { return shape.size() < 2 ? 1 : static_cast<size_t>(shape[shape.size() - 2]); }
    bool has_contents() const { return fill || !file.empty(); }
    unsigned char* memory(bool tuned) const { return tuned && owner->relaid ? owner->relaid : owner->data; }
    size_t memory_bytes(bool tuned) const {
        return tuned && owner->relaid ? owner->relaid_bytes : owner->bytes;
    }

    // Exactly as large as needed, so that compute-sanitizer sees an overrun.
    void allocate() {
        if (pitched && length() > 0) {
            cudaPitchedPtr memory;
            WARPTUNE_MUST(cudaMalloc3D(
                &memory, make_cudaExtent(row_length() * element_bytes, height(), rows() / height())));
            data = static_cast<unsigned char*>(memory.ptr);
            pitch = memory.pitch;
            bytes = pitch * rows();
        } else {
            data = device_bytes(bytes, poison);
            pitch = bytes;
        }
    }

    void initialise() const {
        if (bytes == 0) return;
        WARPTUNE_MUST(cudaMemset(data, poison, bytes));
        if (fill && length() > 0) fill(data, length(), row_length(), pitch);
        WARPTUNE_MUST(cudaGetLastError());
        if (file.empty()) return;
        std::FILE* stream = std::fopen(file.c_str(), "rb");
        if (!stream || std::fseek(stream, file_offset_bytes, SEEK_SET) != 0) fail("cannot read " + file);
        const size_t row_bytes = row_length() * element_bytes;
        std::vector<char> piece(std::min<size_t>(row_bytes, 1 << 26));
        for (size_t row = 0; row < rows(); row++) {
            for (size_t done = 0; done < row_bytes; done += piece.size()) {
                const size_t count = std::min(piece.size(), row_bytes - done);
                if (std::fread(piece.data(), 1, count, stream) != count)
                    fail(file + " is too short for these sizes");
                WARPTUNE_MUST(
                    cudaMemcpy(data + row * pitch + done, piece.data(), count, cudaMemcpyHostToDevice));
            }
        }
        std::fclose(stream);
    }

    Bytes download() const {
        Bytes copy(written ? bytes : 0);
        if (!copy.empty()) WARPTUNE_MUST(cudaMemcpy(copy.data(), data, copy.size(), cudaMemcpyDeviceToHost));
        return copy;
    }

    unsigned long long checksum() const {
        unsigned long long* total = reinterpret_cast<unsigned long long*>(device_bytes(8, 0));
        unsigned long long sum = 0;
        add_up<<<1024, 256>>>(data, bytes, total);
        WARPTUNE_MUST(cudaMemcpy(&sum, total, 8, cudaMemcpyDeviceToHost));
        WARPTUNE_MUST(cudaFree(total));
        return sum;
    }

    // Keeps what the original has written, which began as `before`.
    void learn(const Bytes& before) {
        want = download();
        if (want.empty()) return;
        const auto read = [&](size_t at, size_t count, unsigned char* began, unsigned char* ended) {
            std::memcpy(began, &before[at], count);
            std::memcpy(ended, &want[at], count);
        };
        rules =
            warptune_compare::learn_rules({element_bytes, rows(), row_length(), pitch, fields, read}).bytes;
    }

    warptune_compare::List::Part as_part(const Bytes& contents) const {
        return {contents.data(), rules.data(), bytes, static_cast<unsigned>(element_bytes), record_bytes};
    }

    // Fails unless it matches the original's. True if every bit is the same.
    bool compare(const Bytes& got) const {
        if (got == want) return true;
        const size_t row_bytes = row_length() * element_bytes;
        warptune_compare::Differences found;
        warptune_compare::compare_range({got.data(), want.data(), nullptr, rules.data(), bytes, pitch,
                                         row_bytes, static_cast<unsigned>(element_bytes)},
                                        0, bytes, found);
        if (found.count == 0) return !found.any;
        const size_t row = found.first / pitch, in_row = found.first % pitch;
        if (in_row >= row_bytes)
            fail("the padding after row " + std::to_string(row) + " of " + name + " changed");
        const warptune_compare::ByteRule rule = rules[in_row % element_bytes];
        const auto value = [&](const Bytes& from) {
            const unsigned long long bits =
                warptune_compare::scalar_bits(&from[found.first], rule.size_bytes);
            return rule.kind == rule.exact ? static_cast<double>(bits)
                                           : warptune_compare::real_value(bits, rule.kind);
        };
        char values[80];
        std::snprintf(values, sizeof values, "%.17g, and the original gives %.17g", value(got), value(want));
        fail(name + "[" + std::to_string(row * row_length() + in_row / element_bytes) + "] is " + values);
    }
};

}  // namespace warptune_selftest

// The self-test's steps: runs the original and the launcher, and times both as the tuner does.
#include <deque>
#include <map>
#include <type_traits>

namespace warptune_selftest {

// Holds the stream while the host queues launches behind it, so that their overhead is not timed.
static __global__ void gate(const volatile int* opened, int ticket) {
    const long long start = clock64();
    while (*opened < ticket && clock64() - start < 1000000000) continue;
}

// Empties L2 by reading, since writing would leave dirty lines for the timed kernel to pay for. It has
// the loop and the ending of the tuner's, which shape what the next launch finds.
static __global__ void flush_l2(const ulonglong2* scratch, unsigned long long count,
                                unsigned long long* total) {
    const unsigned long long threads = 1ull * gridDim.x * blockDim.x;
    unsigned long long sum = 0;
#pragma unroll 4
    for (unsigned long long i = 1ull * blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) {
        const ulonglong2 two = scratch[i];
        sum += (two.x ^ two.x >> 31) * (4 * i + 1) + (two.y ^ two.y >> 31) * (4 * i + 3);
    }
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

class Test {
public:
    std::deque<Buffer> buffers;
    std::function<cudaError_t()> original, launcher;
    cudaStream_t stream = nullptr;  // waits for the default stream, which makes the data
    bool resized = false;

    Test(int argc, char** argv) : words_(argv + 1, argv + argc) { timed_ = !take("--no-timing"); }

    // The value of a word such as cols=7, if one was given.
    template <class T>
    T size(const std::string& name, T stored) {
        usage_ += " [" + name + "=N]";
        if (!take(name + "=")) return stored;
        char* end = nullptr;
        const double value = std::strtod(taken_.c_str(), &end);
        if (taken_.empty() || *end || !(std::fabs(value) < 1e15) || static_cast<T>(value) != value)
            refuse("'" + taken_ + "' is no value for " + name);
        resized = resized || value != stored;
        return static_cast<T>(value);
    }

    void refuse(const std::string& why) const {
        std::fprintf(stderr, "%s\narguments: [--no-timing]%s\n", why.c_str(), usage_.c_str());
        std::exit(2);
    }

    dim3 dimensions(long long x, long long y, long long z) const {
        if (std::min({x, y, z}) < 1 || std::max({x, y, z}) > 2147483647)
            refuse("these sizes give no valid launch");
        return dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
    }

    Buffer& add(const char* name, size_t element_bytes, std::initializer_list<long long> shape) {
        for (const long long extent : shape)
            if (extent < 0) refuse(std::string("these sizes give a negative dimension to ") + name);
        buffers.emplace_back();
        buffers.back().name = name;
        buffers.back().element_bytes = element_bytes;
        buffers.back().shape = shape;
        return buffers.back();
    }

    template <class T>
    void set(int parameter, size_t offset_bytes, T value) {
        std::vector<unsigned char>& bytes = arguments_[parameter];
        bytes.resize(std::max(bytes.size(), offset_bytes + sizeof value));
        std::memcpy(&bytes[offset_bytes], &value, sizeof value);
    }

    template <class T>
    typename std::remove_cv<T>::type argument(int parameter) {
        union Slot {
            Slot() {}
            ~Slot() {}
            typename std::remove_cv<T>::type value;
        } slot;
        std::vector<unsigned char>& bytes = arguments_[parameter];
        bytes.resize(sizeof slot);
        std::memcpy(static_cast<void*>(&slot), bytes.data(), sizeof slot);
        return slot.value;
    }

    // Null while timing, which keeps the values that the check set.
    template <class Pointer>
    Pointer symbol(size_t buffer) const {
        return static_cast<Pointer>(static_cast<void*>(timing_ ? nullptr : buffers[buffer].memory(false)));
    }

    void make_data() {
        if (!words_.empty()) refuse("unknown argument '" + words_[0] + "'");
        int device = 0;
        WARPTUNE_MUST(cudaGetDevice(&device));
        WARPTUNE_MUST(cudaGetDeviceProperties(&device_, device));
        WARPTUNE_MUST(cudaStreamCreate(&stream));
        for (const Buffer& b : buffers)
            b.owner->bytes = std::max(b.owner->bytes, b.length() * b.element_bytes);
        for (Buffer& b : buffers) {
            if (b.owner != &b) continue;
            b.allocate();
            b.initialise();
        }
        point_at(false);
    }

    // Runs both on the same data, and fails unless they agree.
    void check(const char* const& route, const std::string& expected_route) {
        std::deque<Bytes> before;
        for (const Buffer& b : buffers) before.push_back(b.download());
        WARPTUNE_MUST(original());
        WARPTUNE_MUST(cudaDeviceSynchronize());
        for (Buffer& b : buffers) {
            b.learn(before.front());
            before.pop_front();
        }

        std::map<const Buffer*, unsigned long long> checksums;
        reset_written();
        for (const Buffer& b : buffers) {
            if (!b.relaid) continue;
            if (!b.written) checksums[&b] = b.checksum();
            WARPTUNE_MUST(b.to_relaid(b.data, b.relaid));
            WARPTUNE_MUST(cudaMemset(b.data, poison, b.bytes));
        }
        point_at(true);
        WARPTUNE_MUST(launcher());
        for (const Buffer& b : buffers)
            if (b.relaid) WARPTUNE_MUST(b.to_plain(b.relaid, b.data));
        WARPTUNE_MUST(cudaDeviceSynchronize());
        std::printf("device: %s\nroute: %s\n", device_.name, route);

        bool identical = true;
        for (const Buffer& b : buffers)
            if (b.record_bytes == 0) identical = b.compare(b.download()) && identical;
        compare_lists();
        for (const auto& sum : checksums)
            if (sum.first->checksum() != sum.second)
                fail(sum.first->name + " changed on its way there and back");
        std::printf("output: %s\n",
                    identical ? "the same as the original's, bit for bit" : "within the tolerance");
        if (!resized && !expected_route.empty() && route != expected_route)
            fail("the launcher should have taken the route " + expected_route);
    }

    // Takes the medians of interleaved samples, unless told not to.
    void time(bool cold, const char* stored) {
        if (!timed_) return;
        timing_ = true;
        keep_contents();
        flush_bytes_ = cold ? 2 * static_cast<size_t>(device_.l2CacheSize) : 0;
        scratch_ = reinterpret_cast<ulonglong2*>(device_bytes(flush_bytes_, 0));
        flush_sum_ = reinterpret_cast<unsigned long long*>(device_bytes(8, 0));
        void *flag = nullptr, *flag_on_device = nullptr;
        WARPTUNE_MUST(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
        WARPTUNE_MUST(cudaHostGetDevicePointer(&flag_on_device, flag, 0));
        volatile int& opened = *static_cast<volatile int*>(flag);
        opened = 0;
        cudaEvent_t events[per_gate][2];
        for (auto& pair : events)
            for (cudaEvent_t& event : pair) WARPTUNE_MUST(cudaEventCreate(&event));

        std::vector<double> times_us[2];
        double warming_us = 0, total_us = 0;
        // Batch 0 finds its gate open and is not counted: loading a kernel can wait for the GPU to be idle.
        // Nor are those that warm the clocks up.
        for (int batch = 0; times_us[0].size() < 200 && total_us < 1e7; batch++) {
            gate<<<1, 1, 0, stream>>>(static_cast<int*>(flag_on_device), batch);
            for (int k = 0; k < per_gate; k++) queue_sample(is_tuned(k), cold, events[k]);
            opened = batch;
            const bool counts = batch > 0 && (batch > 100 || warming_us > 2e4);
            for (int k = 0; k < per_gate; k++) {
                const double time_us = wait_for(events[k]);
                if (counts) times_us[is_tuned(k)].push_back(time_us);
                if (batch > 0) (counts ? total_us : warming_us) += time_us;
            }
        }
        const double original_us = median(times_us[0]), tuned_us = median(times_us[1]);
        std::printf(
            "here: launcher %.2f us, original %.2f us, speed-up %.3f (medians of %zu, %s L2)\nstored: %s\n",
            tuned_us, original_us, original_us / tuned_us, times_us[0].size(), cold ? "cold" : "warm",
            stored);
    }

private:
    struct Copy {
        void* to;
        const void* from;
        size_t bytes;
    };

    static const int per_gate = 8;

    // Each turn starts with the kernel that ended the last, so that neither always has the same place.
    static bool is_tuned(int place) { return (place / 2 + place) % 2 == 1; }

    static double wait_for(const cudaEvent_t* events) {
        for (int k = 0; k < 2; k++)
            while (cudaEventQuery(events[k]) == cudaErrorNotReady) continue;
        float ms = 0;
        WARPTUNE_MUST(cudaEventElapsedTime(&ms, events[0], events[1]));
        return 1e3 * ms;
    }

    void compare_lists() const {
        std::map<unsigned, std::vector<const Buffer*>> lists;
        for (const Buffer& b : buffers)
            if (b.record_bytes != 0) lists[b.list].push_back(&b);
        for (const auto& parts : lists) {
            warptune_compare::List got{}, want{};
            std::deque<Bytes> contents;
            for (const Buffer* b : parts.second) {
                contents.push_back(b->download());
                add_part(got, b->as_part(contents.back()));
                add_part(want, b->as_part(b->want));
            }
            unsigned long long difference = 0;
            for (size_t k = 0; k < got.records; k++) difference += record_hash(got, k) - record_hash(want, k);
            if (difference != 0) fail(parts.second[0]->name + " holds other records than the original's");
        }
    }

    // Removes the word that starts so, and keeps the rest of it.
    bool take(const std::string& start) {
        for (auto word = words_.begin(); word != words_.end(); ++word) {
            if (word->compare(0, start.size(), start) != 0) continue;
            taken_ = word->substr(start.size());
            words_.erase(word);
            return true;
        }
        return false;
    }

    void point_at(bool tuned) {
        for (const Buffer& b : buffers) {
            if (b.pitched)
                set(b.parameter, b.offset_bytes,
                    make_cudaPitchedPtr(b.memory(tuned), b.owner->pitch, b.row_length() * b.element_bytes,
                                        b.height()));
            else if (b.parameter >= 0)
                set(b.parameter, b.offset_bytes, b.memory(tuned) + b.lead_bytes);
        }
    }

    void reset_written() const {
        for (const Buffer& b : buffers)
            if (b.written) b.initialise();
    }

    void keep_contents() {
        reset_written();
        for (const Buffer& b : buffers) {
            if (!b.written || !b.has_contents() || b.bytes == 0) continue;
            if (b.relaid) WARPTUNE_MUST(b.to_relaid(b.data, b.relaid));
            unsigned char* kept = nullptr;
            for (const bool tuned : {false, true}) {
                if (!tuned || b.relaid) {
                    kept = device_bytes(b.memory_bytes(tuned), 0);
                    WARPTUNE_MUST(
                        cudaMemcpy(kept, b.memory(tuned), b.memory_bytes(tuned), cudaMemcpyDeviceToDevice));
                }
                restores_[tuned].push_back({b.memory(tuned), kept, b.memory_bytes(tuned)});
            }
        }
    }

    void restore(bool tuned) const {
        for (const Copy& copy : restores_[tuned])
            WARPTUNE_MUST(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDeviceToDevice, stream));
    }

    void queue_sample(bool tuned, bool cold, const cudaEvent_t* events) {
        point_at(tuned);
        // Warm is as this kernel leaves the cache, not as the other does.
        if (!cold) {
            restore(tuned);
            WARPTUNE_MUST(tuned ? launcher() : original());
        }
        restore(tuned);
        if (cold)
            flush_l2<<<8 * device_.multiProcessorCount, 256, 0, stream>>>(scratch_, flush_bytes_ / 16,
                                                                          flush_sum_);
        WARPTUNE_MUST(cudaEventRecord(events[0], stream));
        WARPTUNE_MUST(tuned ? launcher() : original());
        WARPTUNE_MUST(cudaEventRecord(events[1], stream));
    }

    std::vector<std::string> words_;
    std::string taken_, usage_;
    bool timed_ = true, timing_ = false;
    cudaDeviceProp device_;
    std::map<int, std::vector<unsigned char>> arguments_;
    std::vector<Copy> restores_[2];
    ulonglong2* scratch_ = nullptr;
    unsigned long long* flush_sum_ = nullptr;
    size_t flush_bytes_ = 0;
};

}  // namespace warptune_selftest

int main(int wt_argc, char** wt_argv) {
    warptune_selftest::Test wt(wt_argc, wt_argv);
    wt.set(2, 0, static_cast<int>(4096));  // width
    wt.set(3, 0, static_cast<int>(4096));  // height
    wt.set(4, 0, static_cast<int>(3));  // radius
    const dim3 wt_grid = wt.dimensions(128, 512, 1);
    const dim3 wt_block = wt.dimensions(32, 8, 1);
    auto& wt_0 = wt.add("out", 4, {16777216});
    wt_0.parameter = 0;
    wt_0.written = true;
    wt_0.fields = {{warptune_compare::ByteRule::f32, 4, 0, 1, 1e-05, 0}};
    auto& wt_1 = wt.add("in", 4, {4096, 4096});
    wt_1.parameter = 1;
    wt_1.file = "blur.capture/data/in.bin";
    wt.make_data();
    wt.original = [&] {
        return ::blur_run_original(wt_grid, wt_block, wt.argument<float*>(0), wt.argument<float*>(1),
                                   wt.argument<int>(2), wt.argument<int>(3), wt.argument<int>(4), wt.stream);
    };
    wt.launcher = [&] {
        return ::blur_launch(wt_grid, wt_block, wt.argument<float*>(0), wt.argument<float*>(1),
                             wt.argument<int>(2), wt.argument<int>(3), wt.argument<int>(4), wt_0.length(),
                             wt_1.length(), wt.stream);
    };
    wt.check(::blur_route, "tuned");
    wt.time(/*cold=*/true,
            "launcher 46.30 us, original 575.71 us, speed-up 12.433 (NVIDIA H100 80GB HBM3 (sm_90))");
    std::puts("PASS");
    return 0;
}

#endif  // WARPTUNE_SELFTEST
