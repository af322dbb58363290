// The shared library. Its kernel is launched at two shapes.
#include "deep/scale.cuh"

void library_work(const int* in, int* out, int n) {
    for (const int count : {n / 2, n}) dsp::scale<3><<<(count + 31) / 32, 32>>>(in, out, count);
}
