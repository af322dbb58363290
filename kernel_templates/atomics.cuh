// Atomics that reach global memory less often: combined within a warp, or made on a block's own copy.
// C++14, for NVRTC and nvcc.
#pragma once

namespace warptune {

// Each operation says how it is made, how two operands become one, and which operand changes nothing.
struct AtomicAdd {
    template <class T>
    static __device__ __forceinline__ T apply(T* address, T value) {
        return atomicAdd(address, value);
    }
    template <class T>
    static __device__ __forceinline__ T combine(T a, T b) {
        return a + b;
    }
    // An atomic sum wraps.
    static __device__ __forceinline__ int combine(int a, int b) {
        return static_cast<int>(static_cast<unsigned>(a) + static_cast<unsigned>(b));
    }
    template <class T>
    static __device__ __forceinline__ T after(T old, T value) {
        return combine(old, value);
    }
    template <class T>
    static __device__ __forceinline__ T identity() {
        return 0;
    }
};

struct AtomicSub : AtomicAdd {
    template <class T>
    static __device__ __forceinline__ T apply(T* address, T value) {
        return atomicSub(address, value);
    }
    template <class T>
    static __device__ __forceinline__ T after(T old, T value) {
        return static_cast<T>(static_cast<unsigned>(old) - static_cast<unsigned>(value));
    }
};

struct AtomicMin {
    template <class T>
    static __device__ __forceinline__ T apply(T* address, T value) {
        return atomicMin(address, value);
    }
    template <class T>
    static __device__ __forceinline__ T combine(T a, T b) {
        return b < a ? b : a;
    }
    template <class T>
    static __device__ __forceinline__ T after(T old, T value) {
        return combine(old, value);
    }
    template <class T>
    static __device__ __forceinline__ T identity() {
        return static_cast<T>(~0ull >> (64 - 8 * sizeof(T) + (static_cast<T>(-1) < static_cast<T>(1))));
    }
};

struct AtomicMax {
    template <class T>
    static __device__ __forceinline__ T apply(T* address, T value) {
        return atomicMax(address, value);
    }
    template <class T>
    static __device__ __forceinline__ T combine(T a, T b) {
        return b > a ? b : a;
    }
    template <class T>
    static __device__ __forceinline__ T after(T old, T value) {
        return combine(old, value);
    }
    template <class T>
    static __device__ __forceinline__ T identity() {
        return ~AtomicMin::identity<T>();
    }
};

struct AtomicAnd {
    template <class T>
    static __device__ __forceinline__ T apply(T* address, T value) {
        return atomicAnd(address, value);
    }
    template <class T>
    static __device__ __forceinline__ T combine(T a, T b) {
        return a & b;
    }
    template <class T>
    static __device__ __forceinline__ T after(T old, T value) {
        return old & value;
    }
    template <class T>
    static __device__ __forceinline__ T identity() {
        return ~T{0};
    }
};

struct AtomicOr {
    template <class T>
    static __device__ __forceinline__ T apply(T* address, T value) {
        return atomicOr(address, value);
    }
    template <class T>
    static __device__ __forceinline__ T combine(T a, T b) {
        return a | b;
    }
    template <class T>
    static __device__ __forceinline__ T after(T old, T value) {
        return old | value;
    }
    template <class T>
    static __device__ __forceinline__ T identity() {
        return 0;
    }
};

struct AtomicXor {
    template <class T>
    static __device__ __forceinline__ T apply(T* address, T value) {
        return atomicXor(address, value);
    }
    template <class T>
    static __device__ __forceinline__ T combine(T a, T b) {
        return a ^ b;
    }
    template <class T>
    static __device__ __forceinline__ T after(T old, T value) {
        return old ^ value;
    }
    template <class T>
    static __device__ __forceinline__ T identity() {
        return 0;
    }
};

// Of the lanes that arrive together, each run of neighbours with one address makes one atomic. With
// `Returns`, a lane gets what it would if the run's lanes had gone one after another.
template <class Operation, class T, bool Returns = false>
__device__ __forceinline__ T atomic_in_warp(T* address, T value) {
    const unsigned lanes = __activemask();
    const int lane = ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
    const unsigned lower = lanes & ((1u << lane) - 1);
    const int neighbour = lower == 0 ? lane : 31 - __clz(lower);
    const unsigned long long place = reinterpret_cast<unsigned long long>(address);
    const int previous = __shfl_sync(lanes, place, neighbour) == place ? neighbour : lane;
    const unsigned firsts = __ballot_sync(lanes, previous == lane);
    if (firsts == lanes) return Operation::apply(address, value);

    // Each lane gathers its run's values up to its own. One that has them all links to itself.
    for (int link = previous; __any_sync(lanes, link != lane);) {
        const T earlier = __shfl_sync(lanes, value, link);
        const int further = __shfl_sync(lanes, link, link);
        if (link != lane) value = Operation::combine(earlier, value);
        link = further == link ? lane : further;
    }
    const unsigned later_firsts = firsts & (0xfffffffeu << lane);
    const int last = 31 - __clz(lanes & ((later_firsts & (0u - later_firsts)) - 1));
    // A lane's own accesses must stay in order with the atomic that another makes for it.
    __syncwarp(lanes);
    T old = value;
    if (lane == last) old = Operation::apply(address, value);
    __syncwarp(lanes);
    if (!Returns) return old;
    old = __shfl_sync(lanes, old, last);
    const T before = __shfl_sync(lanes, value, previous);
    return previous == lane ? old : Operation::after(old, before);
}

// A block's changes to the first `Length` elements of a buffer. Each has `Copies` entries, for different
// lanes.
template <class T, unsigned Length, unsigned Copies>
struct BlockCopy {
    typedef T Value;

    T* buffer;
    T* entries;
    unsigned thread;
};

// Every thread of the block must call this, and then meet the others. Each buffer needs a `Slot` of its own.
template <class Operation, unsigned Length, unsigned Copies, int Slot, class T>
__device__ __forceinline__ BlockCopy<T, Length, Copies> start_copy(T* buffer) {
    __shared__ T entries[Length * Copies];
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    for (unsigned k = thread; k < Length * Copies; k += blockDim.x * blockDim.y * blockDim.z)
        entries[k] = Operation::template identity<T>();
    return {buffer, entries, thread};
}

// An address outside the copy gets the atomic as it was written.
template <class Operation, class T, unsigned Length, unsigned Copies>
__device__ __forceinline__ void atomic_in_block(const BlockCopy<T, Length, Copies>& copy, T* address,
                                                typename BlockCopy<T, Length, Copies>::Value value) {
    const size_t index = address - copy.buffer;
    if (index < Length)
        Operation::apply(copy.entries + (static_cast<unsigned>(index) * Copies + copy.thread % Copies),
                         value);
    else
        Operation::apply(address, value);
}

// Every thread of the block must call this, once they have met. An element that none changed is not touched,
// since the buffer may be shorter than the copy.
template <class Operation, class T, unsigned Length, unsigned Copies>
__device__ __forceinline__ void merge_copy(const BlockCopy<T, Length, Copies>& copy) {
    for (unsigned k = copy.thread; k < Length; k += blockDim.x * blockDim.y * blockDim.z) {
        // Neighbours begin in different banks.
        T total = copy.entries[k * Copies + k % Copies];
#pragma unroll
        for (unsigned step = 1; step < Copies; ++step)
            total = Operation::combine(total, copy.entries[k * Copies + (k + step) % Copies]);
        if (total != Operation::template identity<T>()) Operation::apply(copy.buffer + k, total);
    }
}

}  // namespace warptune
