// Every pixel picks one entry from a table of its own, with several pixels' loads in flight in each thread.
#include <warptune/access.cuh>

#include "element.cuh"

using LevelInput = warptune::Input<unsigned, warptune::LOAD_LEVEL>;
using TableInput = warptune::Input<Element, warptune::LOAD_TABLE>;

struct Extent {
    unsigned cols, rows, levels;
};

// The first of the VECTOR neighbouring pixels that a thread takes at a time.
struct Place {
    unsigned col, row;

    __device__ unsigned pixel(Extent extent) const { return row * extent.cols + col; }
#if MAPPING_flat
    // The image is taken as one long row.
    __device__ Place after(int steps) const {
        return {col + steps * THREADS * VECTOR, row};
    }
    __device__ bool inside(Extent extent) const {
        return col < extent.cols * extent.rows;
    }
#else
    __device__ Place after(int steps) const {
        return {col, row + steps * BLOCK_Y};
    }
    __device__ bool inside(Extent extent) const {
        return col < extent.cols && row < extent.rows;
    }
#endif
};

// Where the table keeps the entry for `level` of the pixel that is `lane` to the right of `place`.
__device__ __forceinline__ size_t entry(Extent extent, Place place, unsigned lane, unsigned level) {
#if LAYOUT_by_level
    return size_t{level} * (extent.cols * extent.rows) + place.pixel(extent) + lane;
#elif LAYOUT_tiled
    const unsigned col = place.col + lane;
    const unsigned tile = place.row / TILE * ((extent.cols + TILE - 1) / TILE) + col / TILE;
    return (size_t{tile} * extent.levels + level) * (TILE * TILE) + (place.row % TILE * TILE + col % TILE);
#else
    return size_t{place.pixel(extent) + lane} * extent.levels + level;
#endif
}

// Where the image ends within the batch, the first place stands in for the missing ones. That needs no branch
// between the loads, and no second copy of the code for the edge, which would take a third longer to compile.
__device__ __forceinline__ void gather_batch(const LevelInput& level, const TableInput& table, Element* image,
                                             Extent extent, Place first) {
    Place places[DEPTH];
    warptune::Vector<unsigned, VECTOR> levels[DEPTH];
    warptune::Vector<Element, VECTOR> pixels[DEPTH];
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
        places[k] = first.after(first.after(k).inside(extent) ? k : 0);
        levels[k] = level.load<VECTOR>(places[k].pixel(extent));
    }
#pragma unroll
    for (int k = 0; k < DEPTH; ++k) {
#pragma unroll
        for (int lane = 0; lane < VECTOR; ++lane)
            pixels[k].item[lane] = table[entry(extent, places[k], lane, levels[k].item[lane])];
    }
#pragma unroll
    for (int k = 0; k < DEPTH; ++k)
        warptune::STORE::store(warptune::as_vector<VECTOR>(image + places[k].pixel(extent)), pixels[k]);
}

__global__ void __launch_bounds__(THREADS, MIN_BLOCKS)
    gather(LevelInput level, TableInput table, Element* image, unsigned cols, unsigned rows,
           unsigned levels) {
    const Extent extent{cols, rows, levels};
#if MAPPING_flat
    Place place{(blockIdx.x * THREADS * DEPTH * ROUNDS + threadIdx.x) * VECTOR, 0};
#else
    Place place{(blockIdx.x * BLOCK_X + threadIdx.x) * VECTOR,
                blockIdx.y * BLOCK_Y * DEPTH * ROUNDS + threadIdx.y};
#endif
    constexpr int unrolled = UNROLL;
#pragma unroll unrolled
    for (int round = 0; round < ROUNDS; ++round, place = place.after(DEPTH)) {
        if (!place.inside(extent)) return;
        gather_batch(level, table, image, extent, place);
    }
}
