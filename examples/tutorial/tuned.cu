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
//                             int radius, cudaStream_t stream = 0);
// That finds the rest for itself, from the allocations. This one is told it, which suits buffers that share
// an allocation:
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

#include <cuda_runtime.h>
#include <math.h>
#include <string.h>
#if CUDART_VERSION < 12050
#include <dlfcn.h>
#endif

namespace blur_kernels {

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

}  // namespace blur_kernels

namespace blur_detail {

// launch: kernel<<<...>>>, with a status of its own. cudaGetLastError would also give an earlier call's.
template <class... Parameters>
struct Launch {
    void (*kernel)(Parameters...);
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
    cudaError_t operator()(Parameters... arguments) const {
        void* addresses[] = {const_cast<char*>(reinterpret_cast<const char*>(&arguments))..., nullptr};
        // Older toolkits cannot deduce the type.
        return cudaLaunchKernel<void(Parameters...)>(kernel, grid, block, addresses, shared_bytes, stream);
    }
};
template <class... Parameters>
Launch<Parameters...> launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                             cudaStream_t stream) {
    return {kernel, grid, block, shared_bytes, stream};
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

// facts_of: a kernel's attributes on this thread's device, or null. They are kept, since asking is slow.
struct KernelFacts {
    void (*kernel)();
    int device;
    cudaFuncAttributes attributes;
    bool has_carveout;
};
template <class Kernel>
KernelFacts* facts_of(Kernel* kernel) {
    static thread_local KernelFacts known[16];
    static thread_local unsigned count = 0;
    KernelFacts facts = {};
    facts.kernel = reinterpret_cast<void (*)()>(kernel);
    if (cudaGetDevice(&facts.device) != cudaSuccess) return nullptr;
    for (KernelFacts& one : known)
        if (one.kernel == facts.kernel && one.device == facts.device) return &one;
    if (cudaFuncGetAttributes(&facts.attributes, kernel) == cudaSuccess)
        return &(known[count++ % 16] = facts);
    cudaGetLastError();  // so that it is not blamed on the next launch
    return nullptr;
}

// takes_block: whether the device has the registers for so many of the kernel's threads.
template <class Kernel>
bool takes_block(Kernel* kernel, dim3 block) {
    const KernelFacts* facts = facts_of(kernel);
    return facts && 1.0 * block.x * block.y * block.z <= facts->attributes.maxThreadsPerBlock;
}

// measure: how many elements, or rows, its allocation holds from `start` on. One that is not known is
// size_t(-1), which passes no check. A kernel may read backwards from within an allocation, so an `exact`
// length is known only at its start. The others run to its end, where any two in one allocation overlap.
inline size_t measure(const volatile void* start, size_t each_bytes, bool exact, bool are_rows = false) {
    typedef int PointerAttributes(unsigned, int*, void**, unsigned long long);
    static void* const entry = [] {
#if CUDART_VERSION < 12050
        return dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuPointerGetAttributes");
#else
        void* found = nullptr;
        cudaGetDriverEntryPointByVersion("cuPointerGetAttributes", &found, 12000, cudaEnableDefault, nullptr);
        return found;
#endif
    }();
    if (!start) return 0;
    const size_t address = reinterpret_cast<size_t>(start);
    size_t first = 0, bytes = 0;
    int asked[] = {11, 12};  // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR and _SIZE
    void* answers[] = {&first, &bytes};
    if (entry) reinterpret_cast<PointerAttributes*>(entry)(2, asked, answers, address);
    if (address - first >= bytes || (exact && address != first) || each_bytes == 0) return ~size_t(0);
    // The last row needs no padding.
    return (first + bytes - address + (exact && !are_rows ? 0 : each_bytes - 1)) / each_bytes;
}

}  // namespace blur_detail

#ifndef blur_launch_DECLARED
#define blur_launch_DECLARED
cudaError_t blur_launch(dim3 grid, dim3 block, float* out, float* in, int width, int height, int radius,
                        cudaStream_t stream = 0);
extern thread_local const char* blur_route;
#endif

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
    const bool launchable = own_grid.x != 0 &&
                            blur_detail::takes_block(::blur_kernels::tuned::blur, dim3(256));
    if (!launchable) return false;
    blur_route = "tuned";
    *status = blur_detail::launch(::blur_kernels::tuned::blur, own_grid, dim3(256), 0, stream)(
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
    const bool launchable = own_grid.x != 0 &&
                            blur_detail::takes_block(::blur_kernels::general::blur, dim3(256));
    if (!launchable) return false;
    blur_route = "general";
    *status = blur_detail::launch(::blur_kernels::general::blur, own_grid, dim3(256), 0, stream)(
        out, in, width, height, radius, static_cast<unsigned int>(gridDim_y));
    return true;
}

static cudaError_t blur_run_original(dim3 grid, dim3 block, float* out, float* in, int width, int height,
                                     int radius, cudaStream_t stream) {
    blur_route = "original";
    return blur_detail::launch(::blur_kernels::original::blur, grid, block, 0, stream)(
        out, in, width, height, radius);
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

cudaError_t blur_launch(dim3 grid, dim3 block, float* out, float* in, int width, int height, int radius,
                        cudaStream_t stream) {
    const size_t out_length = blur_detail::measure(out, 4, /*exact=*/false);
    const size_t in_length = blur_detail::measure(in, 4, /*exact=*/false);
    return blur_launch(grid, block, out, in, width, height, radius, out_length, in_length, stream);
}
