// Kernels that take classes and lambdas, or call into arguments_part.cu. `app MODE` launches one.
#include <cuda/std/array>
#include <string>
#include <vector>

#define SHIFT 1
constexpr int count = 256;

class Extent {
public:
    explicit Extent(int size) : size_(size) {}

protected:
    const int size_;
};

template <class T>
class Span : Extent {
public:
    Span(T* data, int size) : Extent(size), store_{data, 1} {}
    __device__ T& operator[](int i) const { return store_.data[i * store_.stride]; }
    __device__ int size() const { return size_; }

private:
    struct Store {
        T* data;
        short stride;
    } store_;
};

struct Band {
    int on;
    float gain;
};
struct Bands {
    Band band[3];
    float matrix[2][2];
};

__global__ void amplify(int* values) {
    values[threadIdx.x] *= 2;
}
__global__ void amplify(Span<float> values, Bands bands) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= values.size()) return;
    for (int b = 0; b < 3; b++)
        if (bands.band[b].on) values[i] *= bands.band[b].gain + bands.matrix[1][0];
}

struct Nothing {};
struct Odd {
    unsigned mode : 3, twice : 1;
    union {
        float real;
        int whole;
    };
    struct {
        int offset;
    } unnamed;
    Nothing nothing;
    cuda::std::array<float*, 2> planes;
};

__global__ void odd(Odd odd) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    odd.planes[1][i] = odd.planes[0][i] * (odd.twice ? 2 : 1) + odd.mode + odd.whole + odd.unnamed.offset;
}

extern __device__ float shape(float v);

__global__ void apply(const float* in, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = shape(in[i]) + SHIFT;
}

template <class Body>
__global__ void each(int n, Body body) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) body(i);
}

namespace dsp {

template <class T>
class Filter {
public:
    Filter(T* out, T gain) : out_(out), gain_(gain) {}

    template <int Taps>
    void run(const T* in, Band band);

private:
    __device__ T scaled(T v) const { return v * gain_; }

    T* out_;
    T gain_;
};

template <class T>
template <int Taps>
void Filter<T>::run(const T* in, Band band) {
    using Index = int;
    const int width = 2 * Taps;
    const T weights[2] = {2, 3};
    const auto read = [in] __host__ __device__(Index i) { return in[i % count]; };
    each<<<count / 64, 64>>>(count, [=, *this, first = band.on] __device__(Index i) {
        T window[width];
#pragma unroll
        for (Index k = 0; k < width; k++) window[k] = read(i + k + first) * weights[k % 2];
        out_[i] = scaled(window[0] + window[width - 1]) + this->gain_ * band.gain + SHIFT;
    });
}

}  // namespace dsp

float* upload() {
    std::vector<float> values(count);
    for (int i = 0; i < count; i++) values[i] = i % 7;
    float* data = nullptr;
    cudaMalloc(&data, count * sizeof(float));
    cudaMemcpy(data, values.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    return data;
}

int main(int, char** argv) {
    const std::string mode = argv[1];
    float *in = upload(), *out = upload(), gain = 2;
    if (mode == "classes")
        amplify<<<count / 64, 64>>>(Span<float>(out, count), {{{1, 2}, {0, 3}, {1, 4}}, {{0, 0}, {5, 0}}});
    if (mode == "odd") {
        Odd given{5, 1, {}, {7}, {}, {in, out}};
        given.whole = -1;  // a NaN, as a float
        odd<<<count / 64, 64>>>(given);
    }
    if (mode == "split") apply<<<count / 64, 64>>>(in, out);
    if (mode == "idle") each<<<1, 1>>>(1, [] __device__(int) {});
    if (mode == "lambda") each<<<count / 64, 64>>>(count, [=] __device__(auto i) { out[i] = gain * in[i]; });
    if (mode == "member") dsp::Filter<float>(out, gain).run<2>(in, {1, 4});
    return cudaDeviceSynchronize();
}
