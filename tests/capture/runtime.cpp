#include "tests/capture/runtime.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

struct Runtime {
    const char* ptx = nullptr;
    CUmodule module = nullptr;
    std::map<const void*, const char*> symbols;  // by the host's stub or variable
    std::map<CUdeviceptr, std::size_t> allocations;
    dim3 grid, block;
};

// The program registers its kernels before this file's own variables would be made.
Runtime& runtime() {
    static auto* const only = new Runtime;
    return *only;
}

CUmodule started() {
    Runtime& state = runtime();
    if (state.module) return state.module;
    if (const char* library = std::getenv("CUDA_INJECTION64_PATH"))
        reinterpret_cast<int (*)()>(dlsym(dlopen(library, RTLD_NOW), "InitializeInjection"))();
    CUcontext context = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&state.module, state.ptx);
    std::string string_table;
    for (const auto& [host, symbol] : state.symbols) string_table.append(1, '\0').append(symbol);
    warptune::testing::announce_module(string_table);
    return state.module;
}

cudaError_t as_runtime(CUresult result) {
    return static_cast<cudaError_t>(result);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

// The fat binary holds the PTX as plain text, and its size in its second word.
void** __cudaRegisterFatBinary(void** wrapper) {
    const std::string_view image(static_cast<const char*>(wrapper[1]),
                                 static_cast<const std::size_t*>(wrapper[1])[1]);
    runtime().ptx = image.data() + image.find(".version");
    return wrapper;
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaInitModule(void**) {}
void __cudaRegisterFunction(void**, const char* stub, char*, const char* symbol) {
    runtime().symbols[stub] = symbol;
}
void __cudaRegisterVar(void**, char* variable, char*, const char* symbol) {
    runtime().symbols[variable] = symbol;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block) {
    runtime().grid = grid;
    runtime().block = block;
    return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes,
                                       cudaStream_t* stream) {
    *grid = runtime().grid;
    *block = runtime().block;
    *shared_bytes = 0;
    *stream = nullptr;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t,
                             cudaStream_t) {
    const char* symbol = runtime().symbols.at(stub);
    CUfunction function = nullptr;
    cuModuleGetFunction(&function, started(), symbol);
    return as_runtime(warptune::testing::watched_launch(
        symbol, {function, grid.x, grid.y, grid.z, block.x, block.y, block.z, 0, nullptr, arguments}));
}
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
    *kernel = stub;
    return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments) {
    return cudaLaunchKernel(kernel, grid, block, arguments, 0, nullptr);
}

cudaError_t cudaMalloc(void** memory, std::size_t size_bytes) {
    started();
    auto* address = reinterpret_cast<CUdeviceptr*>(memory);
    const CUresult result = cuMemAlloc(address, size_bytes);
    runtime().allocations[*address] = size_bytes;
    return as_runtime(result);
}
cudaError_t cudaMallocManaged(void** memory, std::size_t size_bytes, unsigned) {
    return cudaMalloc(memory, size_bytes);
}
cudaError_t cudaMallocAsync(void** memory, std::size_t size_bytes, cudaStream_t) {
    return cudaMalloc(memory, size_bytes);
}
cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
    *memory = {nullptr, (extent.width + 511) / 512 * 512, extent.width, extent.height};
    return cudaMalloc(&memory->ptr, memory->pitch * extent.height * extent.depth);
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size_bytes, cudaMemcpyKind) {
    return as_runtime(cuMemcpyHtoD(reinterpret_cast<CUdeviceptr>(to), from, size_bytes));
}
cudaError_t cudaMemcpyToSymbol(const void* variable, const void* from, std::size_t size_bytes, std::size_t,
                               cudaMemcpyKind) {
    CUdeviceptr address = 0;
    std::size_t variable_bytes = 0;
    cuModuleGetGlobal(&address, &variable_bytes, started(), runtime().symbols.at(variable));
    return as_runtime(cuMemcpyHtoD(address, from, size_bytes));
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t*, unsigned) {
    return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() {
    return as_runtime(cuCtxSynchronize());
}

// The driver's entry points that only capturing uses.
CUresult cuMemGetAddressRange(CUdeviceptr* start, std::size_t* size_bytes, CUdeviceptr address) {
    for (const auto& [first, bytes] : runtime().allocations) {
        if (address < first || address - first >= bytes) continue;
        *start = first;
        *size_bytes = bytes;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}
CUresult cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr) {
    return CUDA_SUCCESS;
}
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus* status) {
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction) {
    *module = started();
    return CUDA_SUCCESS;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
