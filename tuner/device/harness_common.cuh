// What the harness's kernels share. comparison.hpp and harness_types.hpp are placed before this text.

namespace warptune {

using namespace warptune_compare;

__device__ Word first_index() {
    return static_cast<Word>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ Word thread_count() {
    return static_cast<Word>(gridDim.x) * blockDim.x;
}

__device__ void report(Finding* finding, Word count, Word first, Word last) {
    if (count == 0) return;
    atomicAdd(&finding->count, count);
    atomicMax(&finding->inverted_first, ~first);
    atomicMax(&finding->last, last);
}

__device__ void add_up(Word sum, Finding* finding) {
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(&finding->count, sum);
}

}  // namespace warptune
