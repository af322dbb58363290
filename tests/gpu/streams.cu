// An application, built for per-thread streams, that launches the winner of p.toml through the library and
// through its export. It prints what came of each launch.
#include <cstdio>
#include <vector>
#include <warptune/warptune.hpp>

#include "tuned.cu"

constexpr int length = 1 << 20;
int *in, *out;

int first_output() {
    int value = 0;
    cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

// The kernel writes gain * in[i], and `launch` is handed the gain.
template <class Launch>
void try_launcher(const char* name, Launch launch) {
    int gain = 5;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    cudaMemset(out, 0, sizeof(int));
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    const char* route = launch(&gain);
    const cudaError_t captured = cudaStreamEndCapture(cudaStreamPerThread, &graph);
    const int before = first_output();
    gain = 6;
    cudaGraphInstantiateWithFlags(&replay, graph, 0);
    cudaGraphLaunch(replay, cudaStreamPerThread);
    std::printf("%s in a graph: %s, %s, %d then %d\n", name, route, cudaGetErrorName(captured), before,
                first_output());

    void* too_much = nullptr;
    cudaMalloc(&too_much, ~size_t{0} / 2);
    route = launch(&gain);
    std::printf("%s after an error: %s, %d, %s\n", name, route, first_output(),
                cudaGetErrorName(cudaGetLastError()));
}

int main() {
    const std::vector<int> ones(length, 1);
    cudaMalloc(&in, sizeof(int) * length);
    cudaMalloc(&out, sizeof(int) * length);
    cudaMemcpy(in, ones.data(), sizeof(int) * length, cudaMemcpyHostToDevice);

    const auto stored = warptune::Database("warptune.db").load({"p"});
    try_launcher("library", [&](const int* gain) {
        const bool launched = stored.set_symbol("gain", gain, sizeof *gain) == WARPTUNE_OK &&
                              stored.launch(length / 128, 128, nullptr, in, out, length) == WARPTUNE_OK;
        return launched ? warptune_last_route() : warptune_error_message();
    });

    p_handle handle;
    try_launcher("export", [&](const int* gain) {
        cudaError_t status =
            handle.in_textures.data ? cudaSuccess : p_prepare(&handle, in, sizeof(int) * length);
        if (status == cudaSuccess) status = p_launch(length / 128, 128, in, out, length, gain, handle);
        return status == cudaSuccess ? p_route : cudaGetErrorName(status);
    });
}
