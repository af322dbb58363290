// blur, tuned by warptune 0.1.0 on 2026-12-26 10:09 UTC.
//
// Device         NVIDIA H100 80GB HBM3 (sm_90), driver for CUDA 13.0, NVRTC 13.0
// Input          captured
// Cache          cold: L2 flushed before each launch
// Configuration  args.aligned=True, args.constants=integers, args.restrict=True, block.order=yx, block.x=1,
//                block.y=256, items.adjacent=True, items.axis=y, items.count=4, launch.bounds=block,
//                layout.in=as_written, load.in=plain, unroll.line9=16
// Original       576.45 us (95% interval 576.35 to 576.58)
// Tuned          46.46 us (95% interval 46.40 to 46.66)
// Speed-up       12.41x (95% interval 12.36 to 12.42)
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
#pragma unroll 16
    for (int k = -radius; k <= radius; k++) sum += in[y * width + min(max(x + k, 0), width - 1)];
    out[y * width + x] = sum / (2 * radius + 1);
}

namespace tuned {

__global__ void __launch_bounds__(256) blur(float* out, float* __restrict__ in, int width, int height,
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

__global__ void __launch_bounds__(256) blur(float* out, float* __restrict__ in, int width, int height,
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

// aligned: whether the address is a multiple of `bytes`.
inline bool aligned(const volatile void* address, size_t bytes) {
    return reinterpret_cast<size_t>(address) % bytes == 0;
}

// apart: whether two buffers share no byte.
inline bool apart(const volatile void* a, long long a_bytes, const volatile void* b, long long b_bytes) {
    const size_t from = reinterpret_cast<size_t>(a), to = reinterpret_cast<size_t>(b);
    if (a_bytes < 0 || b_bytes < 0) return false;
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
// items.adjacent=True, items.axis=y, items.count=4, launch.bounds=block, layout.in=as_written, load.in=plain,
// unroll.line9=16
static bool blur_try_tuned(dim3 grid, dim3 block, float* out, float* in, int width, int height, int radius,
                           size_t out_length, size_t in_length, cudaStream_t stream) {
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
    ::tuned::blur<<<own_grid, dim3(256), 0, stream>>>(out, in, width, height, radius,
                                                      static_cast<unsigned int>(gridDim_y));
    blur_route = "tuned";
    return true;
}

// args.aligned=True, args.constants=none, args.restrict=True, block.order=yx, block.x=1, block.y=256,
// items.adjacent=True, items.axis=y, items.count=4, launch.bounds=block, layout.in=as_written, load.in=plain,
// unroll.line9=16
static bool blur_try_general(dim3 grid, dim3 block, float* out, float* in, int width, int height, int radius,
                             size_t out_length, size_t in_length, cudaStream_t stream) {
    const long long blockDim_x = block.x;
    const long long blockDim_y = block.y;
    const long long blockDim_z = block.z;
    const long long gridDim_x = grid.x;
    const long long gridDim_y = grid.y;
    const long long gridDim_z = grid.z;
    const long long in_length_ = static_cast<long long>(in_length);
    const long long out_length_ = static_cast<long long>(out_length);
    const bool in_range = out_length_ >= 0 && static_cast<double>(out_length_) < 1e+18 && in_length_ >= 0 &&
                          static_cast<double>(in_length_) < 1e+18 && gridDim_y >= 0;
    if (!in_range) return false;
    const bool as_tuned = blockDim_x == 32 && gridDim_x <= 134215680 && blockDim_y == 8 &&
                          gridDim_y <= 536862720 && blockDim_z == 1;
    if (!as_tuned) return false;
    const long long out_bytes = out_length_ * 4;
    const long long in_bytes = in_length_ * 4;
    const bool buffers_suit = blur_detail::aligned(in, 16) && blur_detail::aligned(out, 16) &&
                              blur_detail::apart(out, out_bytes, in, in_bytes);
    if (!buffers_suit) return false;
    const dim3 own_grid = blur_detail::grid_of((gridDim_y + 127) / 128, gridDim_x * 32, gridDim_z);
    const bool launchable = own_grid.x != 0;
    if (!launchable) return false;
    ::general::blur<<<own_grid, dim3(256), 0, stream>>>(
        out, in, width, height, radius, static_cast<unsigned int>(gridDim_y));
    blur_route = "general";
    return true;
}

static cudaError_t blur_run_original(dim3 grid, dim3 block, float* out, float* in, int width, int height,
                                     int radius, cudaStream_t stream) {
    ::original::blur<<<grid, block, 0, stream>>>(out, in, width, height, radius);
    blur_route = "original";
    return cudaGetLastError();
}

cudaError_t blur_launch(dim3 grid, dim3 block, float* out, float* in, int width, int height, int radius,
                        size_t out_length, size_t in_length, cudaStream_t stream = 0) {
    blur_route = "none";
    if (blur_try_tuned(grid, block, out, in, width, height, radius, out_length, in_length, stream))
        return cudaGetLastError();
    if (blur_try_general(grid, block, out, in, width, height, radius, out_length, in_length, stream))
        return cudaGetLastError();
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
    long long none;
};

}  // namespace warptune_fill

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

// `count` scalars in a row in each element. Bytes that no field covers are padding.
struct Field {
    enum Kind { integer, f16, bf16, f32, f64 } kind;
    size_t scalar_bytes, offset_bytes, count;
    double tolerance;

    double read(const unsigned char* at) const {
        unsigned long long bits = 0;
        std::memcpy(&bits, at, scalar_bytes);
        if (kind == integer) return static_cast<double>(bits);
        if (kind == f16) {
            const int exponent = bits >> 10 & 31, fraction = bits & 1023;
            const double finite =
                exponent ? std::ldexp(1024.0 + fraction, exponent - 25) : std::ldexp(1.0 * fraction, -24);
            return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? std::nan("") : HUGE_VAL);
        }
        if (kind == bf16) bits <<= 16;
        float narrow;
        double wide;
        std::memcpy(&narrow, &bits, sizeof narrow);
        std::memcpy(&wide, &bits, sizeof wide);
        return kind == f64 ? wide : narrow;
    }
};

const int poison = 0xFF;  // a NaN in every float type

struct Buffer {
    std::string name;
    size_t element_bytes = 1;
    std::vector<long long> shape;
    std::vector<Field> fields;  // to compare; none if it is only read
    int parameter = -1;         // none for a symbol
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
    bool written = false;  // through any buffer that shares its memory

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

    std::vector<unsigned char> download() const {
        std::vector<unsigned char> copy(fields.empty() ? 0 : owner->bytes);
        if (!copy.empty())
            WARPTUNE_MUST(cudaMemcpy(copy.data(), owner->data, copy.size(), cudaMemcpyDeviceToHost));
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

    // Calls visit(element, offset in the memory) for each of the field's scalars.
    template <class Visit>
    void each(const Field& field, Visit visit) const {
        const size_t row_count = rows(), columns = row_length();
        for (size_t row = 0; row < row_count; row++)
            for (size_t column = 0; column < columns; column++)
                for (size_t k = 0; k < field.count; k++)
                    visit(row * columns + column, row * owner->pitch + column * element_bytes +
                                                      field.offset_bytes + k * field.scalar_bytes);
    }

    // Floats may be off by the tolerance times their own magnitude or the lower quartile of the field's. True
    // if every bit is the same.
    bool compare(const std::vector<unsigned char>& want) const {
        const std::vector<unsigned char> got = download();
        if (got == want) return true;
        bool identical = true;
        for (const Field& field : fields) {
            std::vector<double> magnitudes;
            if (field.kind != Field::integer)
                each(field, [&](size_t, size_t at) {
                    const double value = std::fabs(field.read(&want[at]));
                    if (value > 0 && std::isfinite(value)) magnitudes.push_back(value);
                });
            std::sort(magnitudes.begin(), magnitudes.end());
            magnitudes.erase(std::unique(magnitudes.begin(), magnitudes.end()), magnitudes.end());
            const double scale = magnitudes.empty() ? 0 : magnitudes[magnitudes.size() / 4];
            each(field, [&](size_t element, size_t at) {
                if (std::memcmp(&got[at], &want[at], field.scalar_bytes) == 0) return;
                identical = false;
                const double g = field.read(&got[at]), w = field.read(&want[at]);
                const bool close =
                    std::isfinite(w) && std::fabs(g - w) <= field.tolerance * std::max(std::fabs(w), scale);
                if (field.kind != Field::integer && (close || g == w || (std::isnan(g) && std::isnan(w))))
                    return;
                char values[80];
                std::snprintf(values, sizeof values, "%.17g, and the original gives %.17g", g, w);
                fail(name + "[" + std::to_string(element) + "] is " + values);
            });
        }
        return identical;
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
    void* symbol(size_t buffer) const { return timing_ ? nullptr : buffers[buffer].memory(false); }

    void make_data() {
        if (!words_.empty()) refuse("unknown argument '" + words_[0] + "'");
        int device = 0;
        WARPTUNE_MUST(cudaGetDevice(&device));
        WARPTUNE_MUST(cudaGetDeviceProperties(&device_, device));
        WARPTUNE_MUST(cudaStreamCreate(&stream));
        for (const Buffer& b : buffers) {
            b.owner->bytes = std::max(b.owner->bytes, b.length() * b.element_bytes);
            b.owner->written = b.owner->written || !b.fields.empty();
        }
        for (Buffer& b : buffers) {
            if (b.owner != &b) continue;
            b.allocate();
            b.initialise();
        }
        point_at(false);
    }

    // Runs both on the same data, and fails unless they agree.
    void check(const char* const& route, const std::string& expected_route) {
        WARPTUNE_MUST(original());
        WARPTUNE_MUST(cudaDeviceSynchronize());
        std::vector<std::vector<unsigned char>> outputs;
        for (const Buffer& b : buffers) outputs.push_back(b.download());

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
        for (size_t i = 0; i < buffers.size(); i++) identical = buffers[i].compare(outputs[i]) && identical;
        for (const auto& before : checksums)
            if (before.first->checksum() != before.second)
                fail(before.first->name + " changed on its way there and back");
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
    wt_0.fields = {{warptune_selftest::Field::f32, 4, 0, 1, 1e-05}};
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
            "launcher 46.46 us, original 576.45 us, speed-up 12.406 (NVIDIA H100 80GB HBM3 (sm_90))");
    std::puts("PASS");
    return 0;
}

#endif  // WARPTUNE_SELFTEST
