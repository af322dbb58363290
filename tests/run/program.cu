// Launches its kernels in every way, and prints for each launch what it added to the right answer. The
// originals add nothing. With WINNERS this is the code of their stand-ins, which add a mark.
#ifndef FACTOR
#define FACTOR 2
#endif

static __constant__ int gain[2] = {3, 0};
namespace {
__device__ int total;
}

#ifdef WINNERS
extern "C" __global__ void marked_scale(const int* in, int* out, int n, int step, int mark) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] * gain[0] * 2 + step + mark;
}
extern "C" __global__ void marked_fetch(cudaTextureObject_t in, int* out, int n, int step, int mark) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = tex1Dfetch<unsigned>(in, i) * gain[0] * 2 + step + mark;
}
extern "C" __global__ void copy(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i];
}
extern "C" __global__ void marked_count(int* out, int mark) {
    *out = ++total + mark;
}
#else
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

extern "C" __global__ void scale(const int* in, int* out, int n, int step) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] * gain[0] * FACTOR + step;
}

namespace {

__global__ void count(int* out) {
    *out = ++total;
}

#define MUST(call) \
    if (const int error = call) std::printf("[error %d at line %d] ", error, __LINE__)

int gain_now = 3;

void set_gain(int value) {
    MUST(cudaMemcpyToSymbol(gain, &(gain_now = value), sizeof value));
}

int* fives(int length) {
    int values[1024];
    for (int& value : values) value = 5;
    int* memory = nullptr;
    MUST(cudaMalloc(&memory, length * sizeof(int)));
    MUST(cudaMemcpy(memory, values, length * sizeof(int), cudaMemcpyHostToDevice));
    return memory;
}

int first_of(const int* memory) {
    int value = -1;
    MUST(cudaGetLastError());
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

struct Scaling {
    int* in = fives(256);
    int* out = fives(1024);
    int n = 256;
    int step = 0;
    void* arguments[4] = {&in, &out, &n, &step};

    void launch(cudaStream_t stream = nullptr, int blocks = 2) {
        scale<<<blocks, 128, 0, stream>>>(in, out, n, step);
    }
    int mark() const { return first_of(out) - 5 * gain_now * FACTOR - step; }
    void show(const char* label) const { std::printf("%s=%d ", label, mark()); }
    void launch_and_show(const char* label) {
        launch();
        show(label);
    }
};

void plain() {
    Scaling().launch_and_show("plain");
    int* out = fives(1);
    count<<<1, 1>>>(out);
    std::printf("count=%d ", first_of(out) - 1);
}

// The test driver gives a freed address out again.
void allocate_anew(Scaling& s) {
    MUST(cudaFree(s.in));
    s.in = fives(512);
    s.launch_and_show("longer");
    MUST(cudaFree(s.in));
    s.out = s.in = fives(256);
    s.launch_and_show("overlapping");
}

void checks() {
    Scaling s;
    for (const int step : {1, 2, 100, 3}) {
        s.step = step;
        s.launch_and_show("step");
    }
    set_gain(7);
    s.launch_and_show("constant");
    s.launch(nullptr, 7);
    s.show("nearer");
    s.launch(nullptr, 100);
    s.show("withdrawn");
    s.n = 255;
    s.launch_and_show("odd");
    s.n = 256;
    allocate_anew(s);
    scale<<<2, 128, 60000>>>(s.in, fives(256), s.n, 0);
    std::printf("refused=%d ", cudaGetLastError() != cudaSuccess);
}

// Each launch differs from an earlier one in just one way.
void repeating() {
    Scaling s;
    for (const int step : {1, 1, 100, 1, 2}) {
        s.step = step;
        s.launch_and_show("step");
    }
    s.launch(nullptr, 7);
    s.show("nearer");
    int* const out = s.out;
    s.out = s.in = fives(256);
    s.launch_and_show("aliased");
    s.out = out;
    s.in = fives(256);
    s.launch_and_show("other");
    s.n = 255;
    s.launch_and_show("odd");
    s.n = 256;
    s.launch_and_show("again");
    allocate_anew(s);
}

void changing() {
    Scaling s;
    for (s.step = -200; s.step < 0; s.step++) s.launch();
    s.launch_and_show("steps");
    Scaling t;
    for (int turn = 0; turn < 300; turn++, t.launch()) t.n = 2 + turn % 128 * 2;
    s.launch_and_show("mostly_known");
    for (int turn = 0; turn < 600; turn++, t.launch(nullptr, 3 + turn / 128)) t.n = 2 + turn % 128 * 2;
    s.launch_and_show("mostly_new");
}

// Queues pairs that differ in their arguments, grid and constant, often enough for `run` to make a graph.
void often_on(cudaStream_t stream) {
    Scaling s, t;
    int marked = 0;
    for (int turn = 0; turn < 150; turn++) {
        s.step = turn % 7;
        t.step = turn % 11;
        t.n = 2 + turn % 3 * 32;
        s.launch(stream);
        t.launch(stream);
        if (turn < 120) continue;
        marked += (s.mark() == 1000) + (t.mark() == 1000) + (first_of(t.out + t.n - 1) == first_of(t.out));
        set_gain(turn);
    }
    s.step = 100;
    s.launch(stream);
    std::printf("marked=%d unfit=%d ", marked, s.mark());
}

void often() {
    often_on(nullptr);
}

void often_elsewhere() {
    for (int turn = 0; turn < 2; turn++) {
        cudaStream_t stream;
        MUST(cudaStreamCreate(&stream));
        often_on(stream);
        MUST(cuStreamDestroy(stream));
    }
    MUST(cudaDeviceReset());
    gain_now = 3;
    often_on(nullptr);
}

void often_with_attribute() {
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream));
    const CUstreamAttrValue value{};
    MUST(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value));
    often_on(stream);
}

void often_alike() {
    Scaling s;
    for (int turn = 0; turn < 300; turn++) s.launch();
    s.step = 9;
    s.launch_and_show("alike");
}

// Each launch has its own output, and one of two inputs. Gives how many wrote the marked answer.
int marked_of_400(cudaStream_t stream, int own) {
    const int values[2] = {own, own + 10};
    int *inputs[2] = {fives(2), fives(2)}, *out = fives(800);
    for (const int k : {0, 1}) MUST(cudaMemcpy(inputs[k], values + k, sizeof(int), cudaMemcpyHostToDevice));
    for (int turn = 0; turn < 400; turn++)
        scale<<<2, 128, 0, stream>>>(inputs[turn % 2], out + 2 * turn, 2, turn % 97);
    int marked = 0;
    for (int turn = 0; turn < 400; turn++)
        marked += first_of(out + 2 * turn) == values[turn % 2] * gain_now * FACTOR + turn % 97 + 1000;
    return marked;
}

void often_apart() {
    std::printf("marked=%d ", marked_of_400(nullptr, 1));
}

// Two share a stream, and the other two have one each.
void often_in_threads() {
    cudaStream_t shared;
    MUST(cudaStreamCreate(&shared));
    int marked[4];
    std::thread threads[4];
    for (int k = 0; k < 4; k++)
        threads[k] =
            std::thread([&, k] { marked[k] = marked_of_400(k < 2 ? shared : cudaStreamPerThread, k); });
    for (std::thread& thread : threads) thread.join();
    std::printf("marked=%d ", marked[0] + marked[1] + marked[2] + marked[3]);
}

void often_beside_capture() {
    Scaling s, t;
    cudaStream_t captured, live;
    cudaGraph_t graph;
    MUST(cudaStreamCreate(&captured));
    MUST(cudaStreamCreate(&live));
    MUST(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    for (int turn = 0; turn < 300; turn++, s.launch(live)) s.step = turn % 7;
    t.launch(captured);
    MUST(cudaStreamEndCapture(captured, &graph));
    s.show("beside");
}

void often_writing() {
    int* out = fives(1);
    for (int turn = 0; turn < 300; turn++) count<<<1, 1>>>(out);
    int value = 0;
    MUST(cudaMemcpyFromSymbol(&value, total, sizeof value));
    std::printf("written=%d total=%d ", first_of(out) - 300, value);
}

void variables() {
    int* out = fives(1);
    int value = 40;
    MUST(cudaMemcpyToSymbol(total, &value, sizeof value));
    count<<<1, 1>>>(out);
    count<<<1, 1>>>(out);
    std::printf("written=%d ", first_of(out) - 42);
    cudaStream_t other;
    MUST(cudaStreamCreate(&other));
    count<<<1, 1, 0, other>>>(out);
    std::printf("two_streams=%d ", first_of(out) - 43);
    MUST(cudaMemcpyFromSymbol(&value, total, sizeof value));
    std::printf("total=%d ", value);
}

void count_on(cudaStream_t stream, int turn) {
    int* out = fives(1);
    count<<<1, 1, 0, stream>>>(out);
    std::printf("count=%d ", first_of(out) - turn);
}

void own_streams() {
    for (const int turn : {1, 2}) std::thread(count_on, cudaStreamPerThread, turn).join();
}

void new_streams() {
    for (const int turn : {1, 2}) {
        cudaStream_t stream;
        MUST(cudaStreamCreate(&stream));
        count_on(stream, turn);
        MUST(cuStreamDestroy(stream));
    }
}

void attributes() {
    Scaling s;
    cudaLaunchAttribute attribute{cudaLaunchAttributePriority};
    const cudaLaunchConfig_t config{2, 128, 0, nullptr, &attribute, 1};
    MUST(cudaLaunchKernelExC(&config, reinterpret_cast<void*>(scale), s.arguments));
    s.show("priority");
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    MUST(cudaLaunchKernelExC(&config, reinterpret_cast<void*>(scale), s.arguments));
    s.show("cooperative");
}

void graphs() {
    Scaling s, before;
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream));
    const auto captured = [&](int launches) {
        cudaGraph_t graph;
        MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int k = 1; k < launches; k++) before.launch(stream);
        s.launch(stream);
        MUST(cudaStreamEndCapture(stream, &graph));
        return graph;
    };
    cudaGraphExec_t exec;
    const auto show = [&](const char* label) {
        MUST(cudaGraphLaunch(exec, stream));
        s.show(label);
    };
    cudaGraph_t graph = captured(2);
    MUST(cudaGraphInstantiate(&exec, graph, 0));
    show("captured");
    set_gain(9);
    show("constant");
    std::size_t nodes = 0;
    MUST(cudaGraphGetNodes(graph, nullptr, &nodes));
    std::printf("nodes=%zu ", nodes);
    MUST(cudaGraphDestroy(graph));
    cudaGraphExecUpdateResultInfo outcome;
    for (const int step : {100, 4}) {
        s.step = step;
        MUST(cudaGraphExecUpdate(exec, captured(2), &outcome));
        set_gain(step);
        show("updated");
    }
    std::printf("misfit=%d ",
                cudaGraphExecUpdate(exec, captured(3), &outcome) == cudaErrorGraphExecUpdateFailure);
    cudaGetLastError();
    show("kept");
    MUST(cudaGraphExecDestroy(exec));

    cudaGraphNode_t node;
    const cudaKernelNodeParams launch{reinterpret_cast<void*>(scale), 2, 128, 0, s.arguments};
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
    MUST(cudaGraphInstantiate(&exec, graph, 0));
    show("built");
    for (const int step : {100, 6}) {
        s.step = step;
        MUST(cudaGraphExecKernelNodeSetParams(exec, node, &launch));
        show("set");
    }
}

// Of program.fatbin, from memory that does not last, and with its arguments in one block.
void driver_api() {
    Scaling s;
    for (const int value : {11, 12}) {
        static char image[1 << 20];
        std::FILE* file = std::fopen("program.fatbin", "rb");
        MUST(std::fread(image, 1, sizeof image, file) == 0 || std::fclose(file));
        CUmodule module;
        CUfunction function;
        CUdeviceptr variable;
        MUST(cuModuleLoadData(&module, image));
        std::memset(image, 0, sizeof image);
        MUST(cuModuleGetFunction(&function, module, "scale"));
        MUST(cuModuleGetGlobal(&variable, nullptr, module, "gain"));
        MUST(cuMemcpyHtoD(variable, &(gain_now = value), sizeof value));
        std::size_t size_bytes = 2 * sizeof(int*) + 2 * sizeof(int);
        void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &s, CU_LAUNCH_PARAM_BUFFER_SIZE, &size_bytes,
                         CU_LAUNCH_PARAM_END};
        MUST(cuLaunchKernel(function, 2, 1, 1, 128, 1, 1, 0, nullptr, nullptr, extra));
        s.show("driver");
        MUST(cuModuleUnload(module));
    }
    gain_now = 3;
}

void without_database() {
    Scaling s;
    MUST(std::remove("warptune.db"));
    s.launch_and_show("ready");
}

void processes() {
    int devices = 0, marks[4];
    MUST(cudaGetDeviceCount(&devices));
    std::thread threads[4];
    for (int k = 0; k < 4; k++)
        threads[k] = std::thread([&, k] {
            MUST(cudaSetDevice(k % devices));
            Scaling s;
            cudaStream_t stream;
            MUST(cudaStreamCreate(&stream));
            for (int turn = 0; turn < 20; turn++, s.launch(stream)) s.step = turn + k;
            marks[k] = s.mark();
        });
    for (int k = 0; k < 4; k++) {
        threads[k].join();
        std::printf("thread=%d ", marks[k]);
    }
    set_gain(8);
    MUST(cudaDeviceReset());
    gain_now = 3;
    Scaling().launch_and_show("reset");
    std::fflush(stdout);
    if (fork() == 0) _exit(dlsym(RTLD_NEXT, "dlsym") == dlsym(RTLD_DEFAULT, "dlsym"));
    int status = 0;
    wait(&status);
    std::printf("next=%d ", WEXITSTATUS(status));
}

}  // namespace

int main(int count, char** words) {
    const struct {
        const char* name;
        void (*run)();
    } parts[] = {{"plain", plain},
                 {"changing", changing},
                 {"repeating", repeating},
                 {"without_database", without_database},
                 {"checks", checks},
                 {"often", often},
                 {"often_elsewhere", often_elsewhere},
                 {"often_with_attribute", often_with_attribute},
                 {"often_alike", often_alike},
                 {"often_apart", often_apart},
                 {"often_in_threads", often_in_threads},
                 {"often_beside_capture", often_beside_capture},
                 {"often_writing", often_writing},
                 {"variables", variables},
                 {"attributes", attributes},
                 {"graphs", graphs},
                 {"driver_api", driver_api},
                 {"processes", processes},
                 {"own_streams", own_streams},
                 {"new_streams", new_streams}};
    for (int k = 1; k < count; k++)
        for (const auto& part : parts)
            if (std::strcmp(words[k], part.name) == 0) part.run();
    return 7;
}
#endif
