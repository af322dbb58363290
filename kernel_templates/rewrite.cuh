// What a user's kernel needs once it is rewritten, beyond access.cuh. C++14, for NVRTC and nvcc.
#pragma once

namespace warptune {

// Lets neighbouring accesses merge into wide ones. The launcher checks that it is true.
template <int Bytes, class T>
__device__ __forceinline__ T* aligned(T* pointer) {
    return static_cast<T*>(__builtin_assume_aligned(pointer, Bytes));
}

// Tells the compiler a field's value. The launcher checks that it is true.
template <class Field, class Value>
__device__ __forceinline__ void fix(Field& field, Value value) {
    field = static_cast<Field>(value);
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

// An array of Rows x Columns that is stored column by column, and indexed as if it were stored row by row.
// An index outside it reads some other element, and never another buffer.
template <class Stored, class Index, Index Rows, Index Columns>
struct Transposed {
    Stored stored;

    __device__ __forceinline__ auto operator[](Index index) const -> decltype(stored[index]) {
        const Index row = index / Columns;
        return stored[index % Columns * Rows + (row < Rows ? row : Rows - 1)];
    }
};

// The same where the rows are the pixels of an image of that width, and each square of them is stored column
// by column.
template <class Stored, class Index, Index Rows, Index Columns, Index Width, Index Side>
struct InSquares {
    Stored stored;

    __device__ __forceinline__ auto operator[](Index index) const -> decltype(stored[index]) {
        const Index row = index / Columns < Rows ? index / Columns : Rows - 1;
        const Index x = row % Width, y = row / Width;
        const Index square = y / Side * (Width / Side) + x / Side;
        return stored[(square * Columns + index % Columns) * (Side * Side) + y % Side * Side + x % Side];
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

// The same for an element that is found by its index, as in a texture.
template <class Accessor, class Element>
struct Reader {
    Accessor accessor;
    const Element* first;

    template <class T>
    __device__ __forceinline__ T* at(T* element, ReadValue<T>&& room = {}) const {
        return ::new (&room) T(accessor[element - first]);
    }

    template <class T>
    __device__ __forceinline__ T& operator()(T& element, ReadValue<T>&& room = {}) const {
        return *::new (&room) T(accessor[warptune::address_of(element) - first]);
    }
};

// What cooperative groups count, for a block or a grid.
template <class Count>
__device__ __forceinline__ Count size_of(dim3 size) {
    return Count{size.x} * (size.y * size.z);
}

template <class Count>
__device__ __forceinline__ Count rank_in(uint3 place, dim3 size) {
    return (Count{place.z} * size.y + place.y) * size.x + place.x;
}

// A block's copy of a small table. An index outside it reads the last element.
template <class T, unsigned Length>
struct SharedTable {
    const T* copy;

    __device__ __forceinline__ const T operator[](unsigned index) const {
        return copy[index < Length ? index : Length - 1];
    }
};

// Every thread of the block must call this. Each table of a kernel needs a `Slot` of its own.
template <unsigned Length, int Slot, class T>
__device__ __forceinline__ SharedTable<T, Length> share(const T* table) {
    struct alignas(T) Bytes {
        unsigned char byte[sizeof(T)];
    };
    __shared__ Bytes bytes[Length];
    T* const copy = reinterpret_cast<T*>(bytes);
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    for (unsigned k = thread; k < Length; k += blockDim.x * blockDim.y * blockDim.z)
        ::new (copy + k) T(table[k]);
    __syncthreads();
    return {copy};
}

}  // namespace warptune
