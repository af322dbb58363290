// Resamples each row of an image, with views, helpers and cooperative groups.
#include <cooperative_groups.h>

#define FOR_TAPS(t) for (int t = 0; t < kTaps; t++)

constexpr int kTaps = 4;

template <class T>
struct Image {
    T* pixels;
    int width, height;

    __device__ T* row(int y) const { return pixels + y * width; }
    __device__ T clamped(int x, int y) const { return row(y)[min(x, width - 1)]; }
};

__device__ float weighted(const Image<const float>& from, const float* weights, int x, int y) {
    float sum = 0;
    FOR_TAPS(t) sum += weights[t] * from.clamped(x + t, y);
    return sum;
}

__global__ void resample(Image<const float> from, Image<float> to, const float* phases) {
    const auto grid = cooperative_groups::this_grid();
    for (int i = grid.thread_rank(); i < to.width * to.height; i += grid.size()) {
        const int x = i % to.width, y = i / to.width;
        to.row(y)[x] = weighted(from, phases + x % 8 * kTaps, x * 2, y);
    }
}
