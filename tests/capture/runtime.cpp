// The part of the runtime that registers fat binaries and launches their kernels.
#include "tests/capture/runtime.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <utility>

using namespace warptune::testing;

namespace {

struct FatBinary {
    const char* ptx = nullptr;
    std::string string_table;
    CUmodule module = nullptr;  // loaded at its first use
};

struct Registered {
    FatBinary* binary = nullptr;
    const char* symbol = nullptr;
};

struct Registry {
    std::recursive_mutex mutex;
    std::list<FatBinary> binaries;
    std::map<const void*, Registered> symbols;  // by the host's stub or variable
    std::map<CUfunction, CUmodule> modules;
};

struct CallConfiguration {
    dim3 grid, block;
    std::size_t shared_bytes = 0;
    cudaStream_t stream = nullptr;
};

thread_local CallConfiguration pushed;
thread_local cudaError_t last_error = cudaSuccess;

// The program registers its kernels before this file's own variables would be made.
Registry& registry() {
    static auto* const only = new Registry;
    return *only;
}

const char* injected_library() {
    return std::getenv("CUDA_INJECTION64_PATH");
}

CUresult find_symbol(const void* host, CUmodule* module, const char** symbol) {
    start_runtime();
    const std::lock_guard lock(registry().mutex);
    const auto found = registry().symbols.find(host);
    if (found == registry().symbols.end()) return CUDA_ERROR_NOT_FOUND;
    FatBinary& binary = *found->second.binary;
    if (!binary.module) {
        if (const CUresult result = cuModuleLoadData(&binary.module, binary.ptx)) return result;
        announce_module(binary.string_table);
    }
    *module = binary.module;
    *symbol = found->second.symbol;
    return CUDA_SUCCESS;
}

CUresult find_kernel(const void* stub, CUfunction* function, const char** symbol) {
    CUmodule module = nullptr;
    if (const CUresult result = find_symbol(stub, &module, symbol)) return result;
    if (const CUresult result = cuModuleGetFunction(function, module, *symbol)) return result;
    const std::lock_guard lock(registry().mutex);
    registry().modules[*function] = module;
    return CUDA_SUCCESS;
}

void register_symbol(void** handle, const void* host, const char* symbol) {
    const std::lock_guard lock(registry().mutex);
    auto* binary = reinterpret_cast<FatBinary*>(handle);
    binary->string_table.append(1, '\0').append(symbol);
    registry().symbols[host] = {binary, symbol};
}

}  // namespace

void warptune::testing::start_runtime() {
    static CUcontext primary = [] {
        if (const char* library = injected_library())
            reinterpret_cast<int (*)()>(dlsym(dlopen(library, RTLD_NOW), "InitializeInjection"))();
        CUcontext context = nullptr;
        cuInit(0);
        cuDevicePrimaryCtxRetain(&context, 0);
        return context;
    }();
    cuCtxSetCurrent(primary);
}

cudaError_t warptune::testing::noted(CUresult result) {
    if (result != CUDA_SUCCESS) last_error = static_cast<cudaError_t>(result);
    return static_cast<cudaError_t>(result);
}

CUresult warptune::testing::find_variable(const void* variable, CUdeviceptr* address,
                                          std::size_t* size_bytes) {
    CUmodule module = nullptr;
    const char* symbol = nullptr;
    if (const CUresult result = find_symbol(variable, &module, &symbol)) return result;
    return cuModuleGetGlobal(address, size_bytes, module, symbol);
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

// The fat binary holds the PTX as plain text, and its size in its second word.
void** __cudaRegisterFatBinary(void** wrapper) {
    const std::string_view image(static_cast<const char*>(wrapper[1]),
                                 static_cast<const std::size_t*>(wrapper[1])[1]);
    const std::lock_guard lock(registry().mutex);
    registry().binaries.push_back({.ptx = image.data() + image.find(".version")});
    return reinterpret_cast<void**>(&registry().binaries.back());
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaInitModule(void**) {}
void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* symbol) {
    register_symbol(handle, stub, symbol);
}
void __cudaRegisterVar(void** handle, char* variable, char*, const char* symbol) {
    register_symbol(handle, variable, symbol);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
    pushed = {grid, block, shared_bytes, stream};
    return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
    *grid = pushed.grid;
    *block = pushed.block;
    *shared_bytes = pushed.shared_bytes;
    *stream = pushed.stream;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
    CUfunction function = nullptr;
    const char* symbol = nullptr;
    if (const CUresult result = find_kernel(stub, &function, &symbol)) return noted(result);
    const auto shared = static_cast<unsigned>(shared_bytes);
    if (injected_library())
        return noted(watched_launch(symbol, {function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                             shared, stream, arguments}));
    return noted(cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream,
                                arguments, nullptr));
}
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
    *kernel = stub;
    return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* facts, const void* stub) {
    CUfunction function = nullptr;
    const char* symbol = nullptr;
    if (const CUresult result = find_kernel(stub, &function, &symbol)) return noted(result);
    const auto attribute = [&](CUfunction_attribute which) {
        int value = 0;
        cuFuncGetAttribute(&value, which, function);
        return value;
    };
    *facts = {};
    facts->sharedSizeBytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    facts->maxThreadsPerBlock = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    facts->numRegs = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
    facts->ptxVersion = attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION);
    facts->binaryVersion = attribute(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    facts->maxDynamicSharedSizeBytes = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    return cudaSuccess;
}
cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute which, int value) {
    CUfunction function = nullptr;
    const char* symbol = nullptr;
    if (const CUresult result = find_kernel(stub, &function, &symbol)) return noted(result);
    return noted(cuFuncSetAttribute(function, static_cast<CUfunction_attribute>(which), value));
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}
cudaError_t cudaPeekAtLastError() {
    return last_error;
}
const char* cudaGetErrorName(cudaError_t error) {
    const char* name = nullptr;
    return cuGetErrorName(static_cast<CUresult>(error), &name) == CUDA_SUCCESS ? name : "an unknown error";
}

cudaError_t cudaGetDevice(int* device) {
    start_runtime();
    return noted(cuCtxGetDevice(device));
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
    start_runtime();
    return noted(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(which), device));
}
cudaError_t cudaDeviceSynchronize() {
    start_runtime();
    return noted(cuCtxSynchronize());
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    start_runtime();
    return noted(cuStreamCreate(stream, flags));
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    start_runtime();
    return noted(cuStreamSynchronize(stream));
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
    start_runtime();
    CUstreamCaptureStatus found = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = cuStreamIsCapturing(stream, &found);
    *status = static_cast<cudaStreamCaptureStatus>(found);
    return noted(result);
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
    auto exchanged = static_cast<CUstreamCaptureMode>(*mode);
    const CUresult result = cuThreadExchangeStreamCaptureMode(&exchanged);
    *mode = static_cast<cudaStreamCaptureMode>(exchanged);
    return noted(result);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    start_runtime();
    return noted(cuEventCreate(event, 0));
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return noted(cuEventRecord(event, stream));
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return noted(cuEventSynchronize(event));
}
cudaError_t cudaEventElapsedTime(float* time_ms, cudaEvent_t start, cudaEvent_t end) {
    return noted(cuEventElapsedTime(time_ms, start, end));
}

// The driver's entry point that only capturing uses.
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
    const std::lock_guard lock(registry().mutex);
    *module = registry().modules.at(function);
    return CUDA_SUCCESS;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
