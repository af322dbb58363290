// A block's copy, in shared memory, of the `Rows` records that its threads are expected to read. Any other
// record is read where it lies. Every thread of a block of `Threads` x 1 x 1 must make it, from memory that
// is aligned to 16 bytes. It needs access.cuh, async_copy.cuh and split_records.cuh. C++14, for NVRTC and
// nvcc.
#pragma once

namespace warptune {

// Of the block's records, those that exist.
template <unsigned Rows>
__device__ __forceinline__ unsigned rows_of_block(size_t length) {
    const size_t first = size_t{blockIdx.x} * Rows;
    return first >= length ? 0 : length - first < Rows ? static_cast<unsigned>(length - first) : Rows;
}

// Each buffer of a kernel needs a `Slot` of its own.
template <unsigned Bytes, int Slot>
__device__ __forceinline__ uint4* staging_room() {
    __shared__ uint4 room[Bytes / 16];
    return room;
}

// These two copy those of `Count` pieces that exist, and wait for the block. A thread's loads go out
// together.
template <class Strategy>
struct ThroughRegisters {
    template <unsigned Threads, unsigned Count, class Exists, class To, class From>
    static __device__ __forceinline__ void copy(Exists exists, To to, From from) {
        constexpr unsigned rounds = (Count + Threads - 1) / Threads;
        constexpr unsigned held = rounds < 16 ? rounds : 16;
#pragma unroll
        for (unsigned first = 0; first < rounds; first += held) {
            uint4 values[held];
#pragma unroll
            for (unsigned k = 0; k < held; ++k) {
                const unsigned piece = (first + k) * Threads + threadIdx.x;
                values[k] = piece < Count && exists(piece) ? Strategy::load(from(piece)) : uint4{};
            }
#pragma unroll
            for (unsigned k = 0; k < held; ++k) {
                const unsigned piece = (first + k) * Threads + threadIdx.x;
                if (piece < Count) *to(piece) = values[k];
            }
        }
        __syncthreads();
    }
};

struct Asynchronously {
    template <unsigned Threads, unsigned Count, class Exists, class To, class From>
    static __device__ __forceinline__ void copy(Exists exists, To to, From from) {
#pragma unroll
        for (unsigned round = 0; round * Threads < Count; ++round) {
            const unsigned piece = round * Threads + threadIdx.x;
            if (piece < Count && exists(piece)) warptune::copy_async(to(piece), from(piece));
        }
        wait_for_copies();
        __syncthreads();
    }
};

// Records lie `PitchBytes` apart in the copy, which spreads them over the banks.
template <class Record, unsigned PitchBytes, unsigned Rows>
struct StagedRecords {
    static constexpr int unit_bytes = alignof(Record);

    const Record* records;
    uint4* copy;
    unsigned count;

    template <unsigned Threads, int Slot, class How>
    static __device__ __forceinline__ StagedRecords make(const Record* records, size_t length) {
        constexpr unsigned size_bytes = sizeof(Record);
        uint4* const copy = staging_room<Rows * PitchBytes, Slot>();
        const uint4* const from = reinterpret_cast<const uint4*>(records + size_t{blockIdx.x} * Rows);
        const unsigned pieces = rows_of_block<Rows>(length) * size_bytes / 16;
        How::template copy<Threads, Rows * size_bytes / 16>(
            [&](unsigned piece) { return piece < pieces; },
            [&](unsigned piece) {
                return copy + piece + piece * 16 / size_bytes * ((PitchBytes - size_bytes) / 16);
            },
            [&](unsigned piece) { return from + piece; });
        return {records, copy, pieces * 16 / size_bytes};
    }

    __device__ __forceinline__ char* at(size_t row, unsigned byte) const {
        const size_t own = row - size_t{blockIdx.x} * Rows;
        return (own < count ? reinterpret_cast<char*>(copy) + static_cast<unsigned>(own) * PitchBytes
                            : reinterpret_cast<char*>(const_cast<Record*>(records + row))) +
               byte;
    }
};

// The same for `Length` records that are stored as Arrays, each of which is a multiple of 16 bytes.
template <class Record, int UnitBytes, size_t Length, unsigned Rows>
struct StagedArrays {
    static constexpr int unit_bytes = UnitBytes;

    Arrays<UnitBytes, Length> arrays;
    uint4* copy;

    template <unsigned Threads, int Slot, class How>
    static __device__ __forceinline__ StagedArrays make(const Record* records) {
        constexpr unsigned array_pieces = Rows * UnitBytes / 16;
        constexpr unsigned pieces = Rows * sizeof(Record) / 16;
        const Arrays<UnitBytes, Length> arrays{records};
        uint4* const copy = staging_room<pieces * 16, Slot>();
        const auto row_of = [](unsigned piece) {
            return size_t{blockIdx.x} * Rows + piece % array_pieces * (16 / UnitBytes);
        };
        How::template copy<Threads, pieces>([&](unsigned piece) { return row_of(piece) < Length; },
                                            [&](unsigned piece) { return copy + piece; },
                                            [&](unsigned piece) {
                                                return reinterpret_cast<const uint4*>(arrays.at(
                                                    row_of(piece), piece / array_pieces * UnitBytes));
                                            });
        return {arrays, copy};
    }

    __device__ __forceinline__ char* at(size_t row, unsigned byte) const {
        const size_t own = row - size_t{blockIdx.x} * Rows;
        char* const first = own < Rows ? Arrays<UnitBytes, Rows>{copy}.at(own, 0) : arrays.at(row, 0);
        return first + byte / UnitBytes * (own < Rows ? Rows : Length) * UnitBytes + byte % UnitBytes;
    }
};

// The same for `Length` records that are stored as Tiles, of which a block takes a whole number.
template <class Record, int UnitBytes, size_t Length, unsigned Rows, unsigned TileRows>
struct StagedTiles {
    static constexpr int unit_bytes = UnitBytes;

    const Record* records;
    uint4* copy;

    template <unsigned Threads, int Slot, class How>
    static __device__ __forceinline__ StagedTiles make(const Record* records) {
        constexpr size_t padded_length = (Length + TileRows - 1) / TileRows * TileRows;
        using Bytes = StagedRecords<Record, sizeof(Record), Rows>;
        return {records, Bytes::template make<Threads, Slot, How>(records, padded_length).copy};
    }

    __device__ __forceinline__ char* at(size_t row, unsigned byte) const {
        using Places = Tiles<UnitBytes, sizeof(Record), TileRows>;
        const size_t own = row - size_t{blockIdx.x} * Rows;
        return (own < Rows ? Places{copy}.at(static_cast<unsigned>(own), 0) : Places{records}.at(row, 0)) +
               byte / UnitBytes * TileRows * UnitBytes + byte % UnitBytes;
    }
};

}  // namespace warptune
