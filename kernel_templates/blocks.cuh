// What a rewritten kernel needs to move its blocks and their shared memory. C++14, for NVRTC and nvcc.
#pragma once

namespace warptune {

// Each of these gives every block of the grid another block's place, and no two the same.
__device__ __forceinline__ uint3 reversed_block() {
    return make_uint3(gridDim.x - 1 - blockIdx.x, gridDim.y - 1 - blockIdx.y, gridDim.z - 1 - blockIdx.z);
}

// Blocks that start one after another go down a column of `rows`, in the band that starts at `first_row`.
__device__ __forceinline__ uint3 block_in_band(unsigned first_row, unsigned rows) {
    const unsigned rank = (blockIdx.y - first_row) * gridDim.x + blockIdx.x;
    return make_uint3(rank / rows, first_row + rank % rows, blockIdx.z);
}

__device__ __forceinline__ uint3 swapped_block() {
    return block_in_band(0, gridDim.y);
}

template <unsigned Rows>
__device__ __forceinline__ uint3 grouped_block() {
    const unsigned first_row = blockIdx.y / Rows * Rows;
    if (first_row + Rows <= gridDim.y) return block_in_band(first_row, Rows);
    return block_in_band(first_row, gridDim.y - first_row);
}

template <class T>
__device__ __forceinline__ T* bytes_after(T* start, unsigned bytes) {
    return (T*)((const volatile char*)start + bytes);
}

// The barrier of one of the blocks of `Threads` threads that lie side by side along z, each within a warp.
template <unsigned Threads>
__device__ __forceinline__ void sync_part_of_warp() {
    __syncwarp(0xffffffffu >> (32 - Threads) << (threadIdx.z * Threads % 32));
}

// The launcher checks that it is true.
template <unsigned Width, unsigned Height>
__device__ __forceinline__ void assume_block() {
    const unsigned x = threadIdx.x, y = threadIdx.y;
    __builtin_assume(x < Width);
    __builtin_assume(y < Height);
}

// Where an index leads once `Pad` elements follow each `Row`. One beyond either end of its row still finds
// the element that it found before.
template <int Row, int Pad, class Index>
__device__ __forceinline__ int padded(Index given) {
    const int index = static_cast<int>(given);
    if ((Row & (Row - 1)) == 0) return index + (index & -Row) / Row * Pad;
    if (static_cast<unsigned>(index) < static_cast<unsigned>(Row)) return index;
    return index + (index < 0 ? (index + 1) / Row - 1 : index / Row) * Pad;
}

// A __constant__ table's generic address, with its origin hidden so that loads go through the L1 cache. The
// constant cache serves one address of a warp at a time.
template <class Table>
__device__ __forceinline__ unsigned char* cached_table(Table& table) {
    unsigned char* address = (unsigned char*)&table;
    asm("" : "+l"(address));
    return address;
}

// Each table of a kernel needs a `Slot` of its own.
template <int Slot, class Table>
__device__ __forceinline__ unsigned char* table_copy(Table&) {
    __shared__ __align__(16) unsigned char bytes[sizeof(Table)];
    return bytes;
}

// Every thread of the block must call this, and then meet the others at a barrier.
template <int Slot, class Word, class Table>
__device__ __forceinline__ void copy_table(Table& table) {
    const Word* const from = reinterpret_cast<const Word*>(warptune::cached_table(table));
    Word* const to = reinterpret_cast<Word*>(warptune::table_copy<Slot>(table));
    const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    for (unsigned k = thread; k < sizeof(Table) / sizeof(Word); k += blockDim.x * blockDim.y * blockDim.z)
        to[k] = from[k];
}

// A read outside a __constant__ table does not fault, so here it gives the last element.
template <class Table, class T>
__device__ __forceinline__ T& same_element(unsigned char* bytes, Table& table, T& element) {
    const unsigned offset = static_cast<unsigned>(&reinterpret_cast<const char&>(element) -
                                                  &reinterpret_cast<const char&>(table));
    const unsigned last = sizeof(Table) - sizeof(T);
    return *reinterpret_cast<T*>(bytes + (offset < last ? offset : last));
}

template <class Table, class T>
__device__ __forceinline__ T& through_cache(Table& table, T& element) {
    return warptune::same_element(warptune::cached_table(table), table, element);
}

template <int Slot, class Table, class T>
__device__ __forceinline__ T& from_copy(Table& table, T& element) {
    return warptune::same_element(warptune::table_copy<Slot>(table), table, element);
}

}  // namespace warptune
