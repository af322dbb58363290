// A program of several kernels that runs them frame after frame, directly or as a graph, and checks its
// result.
#include <cuda_runtime.h>

#include <cstdlib>
#include <string>
#include <vector>

constexpr int count = 256;

__device__ unsigned visits;

__global__ void sample(cudaTextureObject_t image, float* out) {
    out[threadIdx.x] = tex1Dfetch<float>(image, threadIdx.x);
}

namespace {
template <int Gain>
__global__ void amplify(const float* in, float* out, int n, int step) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = Gain * in[i] + step;
}
}  // namespace

static __global__ void gather_rows(float* const* rows, float* total) {
    total[threadIdx.x] += rows[threadIdx.x % 2][threadIdx.x];
    atomicAdd(&visits, 1);
}

template <class T>
T* upload(const std::vector<T>& values) {
    T* memory = nullptr;
    cudaMalloc(&memory, values.size() * sizeof(T));
    cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return memory;
}

int main(int, char** argv) {
    const bool as_graph = argv[1] == std::string("graph");
    const int frames = std::atoi(argv[2]);
    std::vector<float> values(count);
    float *first = upload(values), *second = upload(values), *total = upload(values);
    float** rows = upload(std::vector<float*>{first, second});
    for (int i = 0; i < count; i++) values[i] = i + 1;

    cudaResourceDesc texels{};
    texels.resType = cudaResourceTypeLinear;
    texels.res.linear = {upload(values), cudaCreateChannelDesc<float>(), count * sizeof(float)};
    const cudaTextureDesc sampling{};
    cudaTextureObject_t image = 0;
    cudaCreateTextureObject(&image, &texels, &sampling, nullptr);
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaDeviceSynchronize();

    const auto frame = [&] {
        cudaMemsetAsync(second, 0, count * sizeof(float), stream);
        sample<<<1, count, 0, stream>>>(image, first);
        amplify<2><<<1, 32, 0, stream>>>(first, second, 32, 0);
        for (int step = 1; step <= 3; step++)
            amplify<2><<<count / 32, 32, 0, stream>>>(first, second, count, step);
        gather_rows<<<1, 64, 0, stream>>>(rows, total);
    };
    cudaGraphExec_t exec = nullptr;
    if (as_graph) {
        cudaGraph_t graph = nullptr;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        frame();
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&exec, graph, nullptr, nullptr, 0);
        cudaGraphDestroy(graph);
    }
    for (int done = 0; done < frames; done++) {
        if (as_graph)
            cudaGraphLaunch(exec, stream);
        else
            frame();
        cudaStreamSynchronize(stream);
    }
    cudaMemcpy(values.data(), total, count * sizeof(float), cudaMemcpyDeviceToHost);
    return values[0] == frames && values[1] == 7.0F * frames ? 0 : 1;
}
