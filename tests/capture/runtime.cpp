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

extern "C" CUresult warptune_test_load_privately(CUmodule* module, const void* image);

namespace {

struct FatBinary {
    const void* wrapper = nullptr;
    // Each is loaded at its first use.
    CUlibrary library = nullptr;
    std::map<int, CUmodule> modules;  // by device, in an old runtime
};

struct Registered {
    FatBinary* binary = nullptr;
    const char* symbol = nullptr;
    CUkernel kernel = nullptr;
};

struct Registry {
    std::recursive_mutex mutex;
    std::list<FatBinary> binaries;
    std::map<const void*, Registered> symbols;  // by the host's stub or variable
    std::map<int, CUcontext> contexts;
};

struct CallConfiguration {
    dim3 grid, block;
    std::size_t shared_bytes = 0;
    cudaStream_t stream = nullptr;
};

thread_local CallConfiguration pushed;
thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

// The program registers its kernels before this file's own variables would be made.
Registry& registry() {
    static auto* const only = new Registry;
    return *only;
}

bool is_old_runtime() {
    static const bool is_old = std::getenv("WARPTUNE_TEST_OLD_RUNTIME") != nullptr;
    return is_old;
}

// Loads its code if need be. The registry must be locked.
CUresult find_symbol(const void* host, Registered** registered) {
    start_runtime();
    const auto found = registry().symbols.find(host);
    if (found == registry().symbols.end()) return CUDA_ERROR_NOT_FOUND;
    *registered = &found->second;
    FatBinary& binary = *found->second.binary;
    if (is_old_runtime() ? binary.modules[current_device] != nullptr : binary.library != nullptr)
        return CUDA_SUCCESS;
    if (is_old_runtime())
        return warptune_test_load_privately(&binary.modules[current_device], binary.wrapper);
    return WARPTUNE_DRIVER(cuLibraryLoadData)(&binary.library, binary.wrapper, nullptr, nullptr, 0, nullptr,
                                              nullptr, 0);
}

void register_symbol(void** handle, const void* host, const char* symbol) {
    const std::lock_guard lock(registry().mutex);
    auto* binary = reinterpret_cast<FatBinary*>(handle);
    registry().symbols[host] = {binary, symbol};
}

}  // namespace

void* warptune::testing::driver_function(const char* name, const char* symbol) {
    static void* const driver = dlopen(WARPTUNE_TEST_DRIVER, RTLD_NOW);
    if (is_old_runtime()) return dlsym(driver, symbol);
    static const auto look_up =
        reinterpret_cast<decltype(&cuGetProcAddress)>(dlsym(driver, "cuGetProcAddress_v2"));
    void* address = nullptr;
    look_up(name, &address, CUDA_VERSION, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
    return address;
}

void warptune::testing::start_runtime() {
    [[maybe_unused]] static const CUresult started = WARPTUNE_DRIVER(cuInit)(0);
    const std::lock_guard lock(registry().mutex);
    CUcontext& primary = registry().contexts[current_device];
    if (!primary) cuDevicePrimaryCtxRetain(&primary, current_device);
    cuCtxSetCurrent(primary);
}

CUresult warptune::testing::find_kernel(const void* stub, CUfunction* function) {
    const std::lock_guard lock(registry().mutex);
    Registered* found = nullptr;
    if (const CUresult result = find_symbol(stub, &found)) return result;
    if (is_old_runtime())
        return WARPTUNE_DRIVER(cuModuleGetFunction)(function, found->binary->modules[current_device],
                                                    found->symbol);
    const CUresult result = found->kernel ? CUDA_SUCCESS
                                          : WARPTUNE_DRIVER(cuLibraryGetKernel)(
                                                &found->kernel, found->binary->library, found->symbol);
    *function = reinterpret_cast<CUfunction>(found->kernel);
    return result;
}

cudaError_t warptune::testing::noted(CUresult result) {
    if (result != CUDA_SUCCESS) last_error = static_cast<cudaError_t>(result);
    return static_cast<cudaError_t>(result);
}

CUresult warptune::testing::find_variable(const void* variable, CUdeviceptr* address,
                                          std::size_t* size_bytes) {
    const std::lock_guard lock(registry().mutex);
    Registered* found = nullptr;
    if (const CUresult result = find_symbol(variable, &found)) return result;
    CUmodule module = found->binary->modules[current_device];
    if (const CUresult result =
            module ? CUDA_SUCCESS : WARPTUNE_DRIVER(cuLibraryGetModule)(&module, found->binary->library))
        return result;
    return cuModuleGetGlobal(address, size_bytes, module, found->symbol);
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

void** __cudaRegisterFatBinary(void** wrapper) {
    const std::lock_guard lock(registry().mutex);
    registry().binaries.push_back({.wrapper = wrapper});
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
    if (const CUresult result = find_kernel(stub, &function)) return noted(result);
    const auto shared = static_cast<unsigned>(shared_bytes);
    return noted(WARPTUNE_DRIVER(cuLaunchKernel)(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                                 shared, stream, arguments, nullptr));
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* given, const void* stub, void** arguments) {
    CUfunction function = nullptr;
    if (const CUresult result = find_kernel(stub, &function)) return noted(result);
    const dim3 grid = given->gridDim, block = given->blockDim;
    const CUlaunchConfig config{grid.x,
                                grid.y,
                                grid.z,
                                block.x,
                                block.y,
                                block.z,
                                static_cast<unsigned>(given->dynamicSmemBytes),
                                given->stream,
                                reinterpret_cast<CUlaunchAttribute*>(given->attrs),
                                given->numAttrs};
    return noted(WARPTUNE_DRIVER(cuLaunchKernelEx)(&config, function, arguments, nullptr));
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
    if (const CUresult result = find_kernel(stub, &function)) return noted(result);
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
    if (const CUresult result = find_kernel(stub, &function)) return noted(result);
    return noted(
        WARPTUNE_DRIVER(cuFuncSetAttribute)(function, static_cast<CUfunction_attribute>(which), value));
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
cudaError_t cudaGetDeviceCount(int* count) {
    start_runtime();
    return noted(cuDeviceGetCount(count));
}
cudaError_t cudaSetDevice(int device) {
    current_device = device;
    start_runtime();
    return cudaSuccess;
}
cudaError_t cudaDeviceReset() {
    const std::lock_guard lock(registry().mutex);
    registry().contexts.erase(current_device);
    for (FatBinary& binary : registry().binaries) binary.modules.erase(current_device);
    return noted(WARPTUNE_DRIVER(cuDevicePrimaryCtxReset)(current_device));
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
    start_runtime();
    return noted(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(which), device));
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* facts, int device) {
    *facts = {};
    cudaDeviceGetAttribute(&facts->major, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&facts->minor, cudaDevAttrComputeCapabilityMinor, device);
    cudaDeviceGetAttribute(&facts->multiProcessorCount, cudaDevAttrMultiProcessorCount, device);
    return noted(cuDeviceGetName(facts->name, sizeof facts->name, device));
}
cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
    start_runtime();
    *function = warptune::testing::driver_function(symbol, symbol);
    return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() {
    start_runtime();
    return noted(cuCtxSynchronize());
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    start_runtime();
    return noted(cuStreamCreate(stream, flags));
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    return cudaStreamCreateWithFlags(stream, 0);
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
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
