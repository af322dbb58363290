// Holds the neighbouring elements that a thread's items use in registers, and moves them in wide accesses.
// It needs access.cuh. C++14, for NVRTC and nvcc.
#pragma once

namespace warptune {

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
