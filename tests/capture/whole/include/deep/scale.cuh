// A template of a header, private to each file that includes it.
#pragma once

namespace dsp {
namespace {

template <int Factor>
__global__ void scale(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = Factor * in[i];
}

}  // namespace
}  // namespace dsp
