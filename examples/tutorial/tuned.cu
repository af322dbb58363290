// blur, tuned by warptune 0.1.0 on 2027-01-01 11:13 UTC.
//
// Device         NVIDIA H100 80GB HBM3 (sm_90), driver for CUDA 13.0, NVRTC 13.0
// Tuned at       memory_bytes=134217728, threads_x=4096, threads_y=4096, threads_z=1
// Input          captured
// Cache          cold: L2 flushed before each launch
// Configuration  args.aligned=False, args.constants=integers, args.restrict=False, block.order=yx, block.x=1,
//                block.y=128, items.adjacent=True, items.axis=y, items.count=4, items.wide=True,
//                launch.bounds=as_written, layout.in=as_written, load.in=plain, unroll.line9=0
// Original       571.58 us (95% interval 571.42 to 571.78)
// Tuned          43.36 us (95% interval 43.26 to 43.49)
// Speed-up       13.18x (95% interval 13.14 to 13.21)
// Other scalars  It is only for the tuned values of width, height, radius. With another, a general variant
//                runs, which gained 8.44x (8.42 to 8.46).
// Output         the original's, bit for bit, on the tuning data; floating-point sums are not reordered
// Energy         28.0 mJ a launch, and the original 176 mJ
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
//   - blockDim.x is 32
//   - blockDim.y is 8
//   - blockDim.z is 1
//   - gridDim.x <= 134215680
//   - gridDim.y <= 536862720
//   - width is 4096
//   - height is 4096
//   - radius is 3
//   - no buffer that is written overlaps another
//   - the arguments give it a launch within the device's limits
// Otherwise it runs the general kernel if:
//   - blockDim.x is 32
//   - blockDim.y is 8
//   - blockDim.z is 1
//   - gridDim.x <= 134215680
//   - gridDim.y <= 536862720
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

// The widest single access, in bytes, that divides `bytes`.
__host__ __device__ constexpr int access_bytes(size_t bytes) {
    return bytes % 16 == 0 ? 16 : bytes % 8 == 0 ? 8 : bytes % 4 == 0 ? 4 : bytes % 2 == 0 ? 2 : 1;
}

// N neighbouring elements, aligned so that they move in as few accesses as possible.
template <class T, int N>
struct alignas(alignof(T) > 16 ? alignof(T) : access_bytes(N * sizeof(T))) Vector {
    T item[N];

    __device__ T& operator[](int k) { return item[k]; }
    __device__ const T& operator[](int k) const { return item[k]; }
};

template <int Bytes> struct Word;
template <> struct Word<1> { using Type = unsigned char; };
template <> struct Word<2> { using Type = unsigned short; };
template <> struct Word<4> { using Type = unsigned; };
template <> struct Word<8> { using Type = uint2; };
template <> struct Word<16> { using Type = uint4; };

// A value, and its bits as unsigned words of `Bytes` each.
template <class T, int Bytes>
union Words {
    using Type = typename Word<Bytes>::Type;
    static constexpr int count = sizeof(T) / Bytes;

    Type word[count];
    T value;

    __device__ Words() : word() {}
    __device__ explicit Words(const T& from) : value(from) {}
};

template <class T, class Strategy>
struct InputPointer {
    const T* data;

    template <class Index>
    __device__ __forceinline__ const T operator[](Index index) const {
        return Strategy::load(data + index);
    }

    // N elements in wide loads. The first must be aligned as the vector is.
    template <int N, class Index>
    __device__ __forceinline__ Vector<T, N> load(Index first) const {
        return Strategy::load(reinterpret_cast<const Vector<T, N>*>(data + first));
    }
};

// Builds a strategy for any type from one for single words, which are never wider than the type's alignment.
template <class Strategy>
struct WordLoads {
    template <class T>
    using Buffer = InputPointer<T, Strategy>;

    template <class T>
    static __device__ __forceinline__ T load(const T* from) {
        using Bits = Words<T, access_bytes(alignof(T))>;
        Bits bits;
#pragma unroll
        for (int k = 0; k < Bits::count; ++k)
            Strategy::load_word(bits.word[k], reinterpret_cast<const typename Bits::Type*>(from) + k);
        return bits.value;
    }
};

// An ordinary load. It sees the kernel's own writes, as `lu` and `cv` do. The other strategies go through
// the read-only cache, and must not read a word that the kernel has already written.
struct plain {
    template <class T>
    using Buffer = InputPointer<T, plain>;

    template <class T>
    static __device__ __forceinline__ T load(const T* from) {
        return *from;
    }
};

// Through the read-only data cache.
struct ldg : WordLoads<ldg> {
    template <class T>
    static __device__ __forceinline__ void load_word(T& to, const T* from) {
        to = __ldg(from);
    }
};

// Room for one value, which lasts to the end of the expression that reads it. The value is constructed there,
// since its type's operator= may do anything.
template <class T>
union ReadValue {
    char nothing;
    T value;

    __device__ ReadValue() : nothing() {}
};

template <class T>
__device__ __forceinline__ const T* address_of(const T& object) {
    return reinterpret_cast<const T*>(&reinterpret_cast<const char&>(object));
}

// Reads part of a read-only buffer by a strategy. The result is an lvalue of the same type, so it chooses the
// same overloads.
template <class Strategy, class T>
__device__ __forceinline__ T& read(T& part, ReadValue<T>&& room = {}) {
    return *::new (&room) T(Strategy::load(warptune::address_of(part)));
}

// The widest access that can start `place` bytes past a multiple of `widest`, and takes at most `left` bytes.
__host__ __device__ constexpr int piece_bytes(int widest, int place, int left) {
    return place % widest == 0 && widest <= left ? widest : piece_bytes(widest / 2, place, left);
}

// Moves `Left` bytes between memory and registers, in the fewest aligned accesses.
template <int Widest, int Place, int Left>
struct Pieces {
    static constexpr int bytes = piece_bytes(Widest, Place, Left);
    using Bits = typename Word<bytes>::Type;
    using Rest = Pieces<Widest, Place + bytes, Left - bytes>;

    template <class Strategy>
    static __device__ __forceinline__ void load(char* to, const char* from) {
        const Bits bits = Strategy::load(reinterpret_cast<const Bits*>(from));
        memcpy(to, &bits, bytes);
        Rest::template load<Strategy>(to + bytes, from + bytes);
    }

    static __device__ __forceinline__ void store(char* to, const char* from) {
        Bits bits;
        memcpy(&bits, from, bytes);
        *reinterpret_cast<Bits*>(to) = bits;
        Rest::store(to + bytes, from + bytes);
    }
};

template <int Widest, int Place>
struct Pieces<Widest, Place, 0> {
    template <class Strategy>
    static __device__ __forceinline__ void load(char*, const char*) {}
    static __device__ __forceinline__ void store(char*, const char*) {}
};

// Where a window starts, as the element in one of its slots tells. Indices are cheaper to compare than
// addresses.
template <class T, class Index>
struct WindowStart {
    const T* array;
    Index index;

    static __device__ __forceinline__ WindowStart of(const T* array, Index index, int slot) {
        return {array, static_cast<Index>(static_cast<size_t>(index) - slot)};
    }
    __device__ __forceinline__ bool is(WindowStart other) const {
        return (array == other.array) & (index == other.index);
    }
    __device__ __forceinline__ const T* address() const { return array + index; }
    // Whether that many indices follow one another without wrapping.
    __device__ __forceinline__ bool has_room(int length) const {
        return static_cast<Index>(static_cast<size_t>(index) + (length - 1)) > index;
    }
};

template <class T>
struct WindowStart<T, void> {
    const T* first;

    template <class Index>
    static __device__ __forceinline__ WindowStart of(const T* array, Index index, int slot) {
        return {array + index - slot};
    }
    __device__ __forceinline__ bool is(WindowStart other) const { return first == other.first; }
    __device__ __forceinline__ const T* address() const { return first; }
    __device__ __forceinline__ bool has_room(int) const { return true; }
};

// `Length` elements in a row, of which each item's start `Step` further on. It is meant to start `PhaseBytes`
// past a multiple of `AlignBytes`. The items first say which addresses they will use, and only if those fit
// do they use the window. Stores are of whole multiples of `PartBytes`.
template <class T, class Index, int Length, int Step, int AlignBytes, int PhaseBytes, bool IsRead,
          int PartBytes = sizeof(T)>
struct Window {
    static constexpr int size_bytes = Length * sizeof(T);
    using Whole = Pieces<AlignBytes, PhaseBytes, size_bytes>;

    // What one item sees of it. Unless `is_wide`, that is the memory itself.
    struct Item {
        Window& window;
        int first;
        bool is_wide;

        // The item may use this element.
        template <int Offset, class Given = int>
        __device__ __forceinline__ void may_use(const T* array, Given index = 0) const {
            const auto start = WindowStart<T, Index>::of(array, index, first + Offset);
            window.is_in_order &= !window.is_used | window.start.is(start);
            window.start = start;
            window.is_used = true;
        }

        // It is sure to read it, so the element exists.
        template <int Offset, class Given = int>
        __device__ __forceinline__ void will_read(const T* array, Given index = 0) const {
            may_use<Offset>(array, index);
            window.first_exists |= first + Offset == 0;
            window.last_exists |= first + Offset == Length - 1;
        }

        template <int Offset, class Element>
        __device__ __forceinline__ Element& read(Element& in_memory) const {
            return is_wide ? window.element[first + Offset] : in_memory;
        }

        template <int Offset>
        __device__ __forceinline__ T ldg(const T* in_memory) const {
            return is_wide ? window.element[first + Offset] : warptune::ldg::load(in_memory);
        }

        // Those bytes of the element are about to be assigned.
        template <int Offset, int AtBytes = 0, int Bytes = sizeof(T)>
        __device__ __forceinline__ T& write(T& in_memory) const {
#pragma unroll
            for (int byte = AtBytes; byte < AtBytes + Bytes; byte += PartBytes)
                if (is_wide) window.is_written[((first + Offset) * sizeof(T) + byte) / PartBytes] = true;
            return read<Offset>(in_memory);
        }
    };

    __device__ __forceinline__ Window() {}

    __device__ __forceinline__ Item item(unsigned number, bool is_wide) {
        return {*this, static_cast<int>(number) * Step, is_wide};
    }

    __device__ __forceinline__ size_t address() const {
        return reinterpret_cast<size_t>(start.address());
    }

    __device__ __forceinline__ bool fits() const {
        const bool can_load = !IsRead | (first_exists & last_exists);
        return !is_used |
               (is_in_order & start.has_room(Length) & (address() % AlignBytes == PhaseBytes) & can_load);
    }

    template <class Other>
    __device__ __forceinline__ bool avoids(const Other& other) const {
        return !is_used | !other.is_used | (address() + size_bytes <= other.address()) |
               (other.address() + Other::size_bytes <= address());
    }

    template <class Strategy = plain>
    __device__ __forceinline__ void load() {
        if (is_used)
            Whole::template load<Strategy>(reinterpret_cast<char*>(element),
                                           reinterpret_cast<const char*>(start.address()));
    }

    // Only what the items have written.
    __device__ __forceinline__ void store() {
        char* const to = reinterpret_cast<char*>(const_cast<T*>(start.address()));
        const char* const from = reinterpret_cast<const char*>(element);
        bool is_whole = true;
#pragma unroll
        for (int part = 0; part < size_bytes / PartBytes; ++part) is_whole &= is_written[part];
        // The load may have been of another type, and must not sink below this.
        asm volatile("" : : : "memory");
        if (is_whole) return Whole::store(to, from);
        using Part = Pieces<piece_bytes(access_bytes(alignof(T)), PartBytes, PartBytes), 0, PartBytes>;
#pragma unroll
        for (int part = 0; part < size_bytes / PartBytes; ++part)
            if (is_written[part]) Part::store(to + part * PartBytes, from + part * PartBytes);
    }

    union {
        T element[Length];
    };
    bool is_written[size_bytes / PartBytes] = {};
    WindowStart<T, Index> start = {};
    bool is_used = false;
    bool is_in_order = true;
    bool first_exists = false;
    bool last_exists = false;
};

}  // namespace warptune

__device__ __forceinline__ bool blur_addresses(float* out, float* in, int width, int height, int radius,
    const uint3 threadIdx, const uint3 blockIdx, const dim3 blockDim,
    const warptune::Window<float, int, 4, 1, 16, 0, false>::Item out_item) {
    int y = blockIdx.x * blockDim.x + threadIdx.x;
    int x = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) {
        return false;
    }
    out_item.may_use<0>(out, y * width + x);
    return true;
}

__device__ __forceinline__ void blur_thread(float* out, float* in, int width, int height, int radius,
    const uint3 threadIdx, const uint3 blockIdx, const dim3 blockDim,
    const warptune::Window<float, int, 4, 1, 16, 0, false>::Item out_item) {
    int y = blockIdx.x * blockDim.x + threadIdx.x;
    int x = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float sum = 0;
    for (int k = -radius; k <= radius; k++) sum += in[y * width + min(max(x + k, 0), width - 1)];
    out_item.write<0>(out[y * width + x]) = sum / (2 * radius + 1);
}

namespace tuned {

__global__ void blur(float* out, float* in, int width, int height, int radius, unsigned grid_y) {
    // This thread's place in the original launch, counted in threads.
    const unsigned x = blockIdx.y;
    const unsigned first_y = blockIdx.x * 512 + threadIdx.x * 4;
    warptune::Window<float, int, 4, 1, 16, 0, false> out_window;
    const auto run_together = [&] {
        const bool is_wide = true;
        if (first_y + 3 >= grid_y * 8) return false;
#pragma unroll
        for (unsigned item = 0; item < 4; ++item) {
            if (!blur_addresses(out, in, /* width */ 4096, /* height */ 4096, /* radius */ 3,
                                make_uint3(x % 32, first_y % 8 + item, 0),
                                make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1),
                                out_window.item(item, is_wide))) return false;
        }
        if (!out_window.fits()) return false;
#pragma unroll
        for (unsigned item = 0; item < 4; ++item) {
            blur_thread(out, in, /* width */ 4096, /* height */ 4096, /* radius */ 3,
                        make_uint3(x % 32, first_y % 8 + item, 0),
                        make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1),
                        out_window.item(item, is_wide));
        }
        out_window.store();
        return true;
    };
    if (run_together()) return;
    // At an edge, or where the addresses are not aligned, the items use the memory itself.
    const bool is_wide = false;
#pragma unroll 1
    for (unsigned item = 0; item < 4; ++item) {
        if (first_y + item >= grid_y * 8) return;
        blur_thread(out, in, /* width */ 4096, /* height */ 4096, /* radius */ 3,
                    make_uint3(x % 32, first_y % 8 + item, 0), make_uint3(x / 32, first_y / 8, blockIdx.z),
                    make_uint3(32, 8, 1), out_window.item(item, is_wide));
    }
}

}  // namespace tuned

namespace general {

__global__ void blur(float* out, float* in, int width, int height, int radius, unsigned grid_y) {
    // This thread's place in the original launch, counted in threads.
    const unsigned x = blockIdx.y;
    const unsigned first_y = blockIdx.x * 512 + threadIdx.x * 4;
    warptune::Window<float, int, 4, 1, 16, 0, false> out_window;
    const auto run_together = [&] {
        const bool is_wide = true;
        if (first_y + 3 >= grid_y * 8) return false;
#pragma unroll
        for (unsigned item = 0; item < 4; ++item) {
            if (!blur_addresses(out, in, width, height, radius, make_uint3(x % 32, first_y % 8 + item, 0),
                                make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1),
                                out_window.item(item, is_wide))) return false;
        }
        if (!out_window.fits()) return false;
#pragma unroll
        for (unsigned item = 0; item < 4; ++item) {
            blur_thread(out, in, width, height, radius, make_uint3(x % 32, first_y % 8 + item, 0),
                        make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1),
                        out_window.item(item, is_wide));
        }
        out_window.store();
        return true;
    };
    if (run_together()) return;
    // At an edge, or where the addresses are not aligned, the items use the memory itself.
    const bool is_wide = false;
#pragma unroll 1
    for (unsigned item = 0; item < 4; ++item) {
        if (first_y + item >= grid_y * 8) return;
        blur_thread(out, in, width, height, radius, make_uint3(x % 32, first_y % 8 + item, 0),
                    make_uint3(x / 32, first_y / 8, blockIdx.z), make_uint3(32, 8, 1),
                    out_window.item(item, is_wide));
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

// args.aligned=False, args.constants=integers, args.restrict=False, block.order=yx, block.x=1, block.y=128,
// items.adjacent=True, items.axis=y, items.count=4, items.wide=True, launch.bounds=as_written,
// layout.in=as_written, load.in=plain, unroll.line9=0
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
    const bool as_tuned = blockDim_x == 32 && blockDim_y == 8 && blockDim_z == 1 && gridDim_x <= 134215680 &&
                          gridDim_y <= 536862720 && width_wide == 4096 && height_wide == 4096 &&
                          radius_wide == 3;
    if (!as_tuned) return false;
    const long long out_bytes = out_length_ * 4;
    const long long in_bytes = in_length_ * 4;
    const bool buffers_suit = blur_detail::apart(out, out_bytes, in, in_bytes);
    if (!buffers_suit) return false;
    const dim3 own_grid = blur_detail::grid_of((gridDim_y + 63) / 64, gridDim_x * 32, gridDim_z);
    const bool launchable = own_grid.x != 0 &&
                            blur_detail::takes_block(::blur_kernels::tuned::blur, dim3(128));
    if (!launchable) return false;
    blur_route = "tuned";
    *status = blur_detail::launch(::blur_kernels::tuned::blur, own_grid, dim3(128), 0, stream)(
        out, in, width, height, radius, static_cast<unsigned int>(gridDim_y));
    return true;
}

// args.aligned=False, args.constants=none, args.restrict=False, block.order=yx, block.x=1, block.y=128,
// items.adjacent=True, items.axis=y, items.count=4, items.wide=True, launch.bounds=as_written,
// layout.in=as_written, load.in=plain, unroll.line9=0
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
    const bool in_range = out_length_ >= 0 && static_cast<double>(out_length_) < 1e+18 && in_length_ >= 0 &&
                          static_cast<double>(in_length_) < 1e+18 && gridDim_y >= 0;
    if (!in_range) return false;
    const bool as_tuned = blockDim_x == 32 && blockDim_y == 8 && blockDim_z == 1 && gridDim_x <= 134215680 &&
                          gridDim_y <= 536862720;
    if (!as_tuned) return false;
    const long long out_bytes = out_length_ * 4;
    const long long in_bytes = in_length_ * 4;
    const bool buffers_suit = blur_detail::apart(out, out_bytes, in, in_bytes);
    if (!buffers_suit) return false;
    const dim3 own_grid = blur_detail::grid_of((gridDim_y + 63) / 64, gridDim_x * 32, gridDim_z);
    const bool launchable = own_grid.x != 0 &&
                            blur_detail::takes_block(::blur_kernels::general::blur, dim3(128));
    if (!launchable) return false;
    blur_route = "general";
    *status = blur_detail::launch(::blur_kernels::general::blur, own_grid, dim3(128), 0, stream)(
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
