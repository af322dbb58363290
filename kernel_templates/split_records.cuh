// Reaches the parts of records that are kept elsewhere than their addresses say. It needs access.cuh and
// rewrite.cuh. C++14, for NVRTC and nvcc.
#pragma once

namespace warptune {

// A `T` that starts at that byte of that record. No scalar in it crosses a multiple of Places::unit_bytes.
template <class T, class Places>
struct RecordPart {
    static constexpr int word_bytes = alignof(T) < Places::unit_bytes ? alignof(T) : Places::unit_bytes;
    using Bits = Words<T, word_bytes>;

    Places places;
    size_t row;
    unsigned byte;

    // No list of values may make one, or `part = {0, 0, 0}` would assign to this and not to the record.
    template <class Parts, class = typename Parts::Record>
    __device__ __forceinline__ RecordPart(const Parts& parts, size_t its_row, size_t its_byte)
        : places(parts.places), row(its_row), byte(static_cast<unsigned>(its_byte)) {}

    __device__ __forceinline__ T& scalar() const { return *reinterpret_cast<T*>(places.at(row, byte)); }

    __device__ __forceinline__ T copy() const {
        Bits bits;
        keep_order();
#pragma unroll
        for (int k = 0; k < Bits::count; ++k) bits.word[k] = word(k);
        keep_order();
        return bits.value;
    }

    __device__ __forceinline__ void operator=(const T& value) const {
        const Bits bits(value);
        keep_order();
#pragma unroll
        for (int k = 0; k < Bits::count; ++k) word(k) = bits.word[k];
        keep_order();
    }

    __device__ __forceinline__ typename Bits::Type& word(int k) const {
        return *reinterpret_cast<typename Bits::Type*>(places.at(row, byte + k * word_bytes));
    }
    // The same bytes are also used by their own types.
    static __device__ __forceinline__ void keep_order() {
        asm volatile("" : : : "memory");
    }
};

template <class Whole, class Places>
struct RecordParts {
    using Record = Whole;

    Places places;
    Record* first;

    // The part of a record that `of_first` is of the first one.
    template <class T>
    __device__ __forceinline__ RecordPart<T, Places> operator()(const Record* record,
                                                                const T& of_first) const {
        return {*this, static_cast<size_t>(record - first), bytes_to(of_first)};
    }
    template <class T>
    __device__ __forceinline__ RecordPart<T, Places> operator()(const Record& record,
                                                                const T& of_first) const {
        return (*this)(warptune::address_of(record), of_first);
    }
    __device__ __forceinline__ RecordPart<Record, Places> operator()(const Record& record) const {
        return (*this)(record, *first);
    }
    // By its address alone, which takes a division.
    template <class T>
    __device__ __forceinline__ RecordPart<T, Places> operator()(const T& part) const {
        return {*this, bytes_to(part) / sizeof(Record), bytes_to(part) % sizeof(Record)};
    }

    template <class T>
    __device__ __forceinline__ size_t bytes_to(const T& part) const {
        return &reinterpret_cast<const char&>(part) - reinterpret_cast<const char*>(first);
    }
};

template <class Record, class Places>
__device__ __forceinline__ RecordParts<Record, Places> parts_of(const Record* first, Places places) {
    return {places, const_cast<Record*>(first)};
}

// `Rows` records, stored as an array for each `UnitBytes` of them.
template <int UnitBytes, size_t Rows>
struct Arrays {
    static constexpr int unit_bytes = UnitBytes;

    const void* memory;

    __device__ __forceinline__ char* at(size_t row, unsigned byte) const {
        return static_cast<char*>(const_cast<void*>(memory)) + (byte / UnitBytes * Rows + row) * UnitBytes +
               byte % UnitBytes;
    }
};

// Records of `RecordBytes` in tiles of `Rows`, each of which is stored as Arrays.
template <int UnitBytes, size_t RecordBytes, unsigned Rows>
struct Tiles {
    static constexpr int unit_bytes = UnitBytes;

    const void* memory;

    __device__ __forceinline__ char* at(size_t row, unsigned byte) const {
        const char* const tile = static_cast<const char*>(memory) + row / Rows * (Rows * RecordBytes);
        return Arrays<UnitBytes, Rows>{tile}.at(row % Rows, byte);
    }
};

// For code that is only compiled, to show which accesses are left: it puts every part in one place.
template <int UnitBytes>
struct Elsewhere {
    static constexpr int unit_bytes = UnitBytes;

    char* memory;

    __device__ __forceinline__ char* at(size_t row, unsigned byte) const {
        unsigned unknown;
        asm volatile("mov.u32 %0, 0;" : "=r"(unknown) : "l"(row), "r"(byte));
        return memory + unknown;
    }
};

}  // namespace warptune
