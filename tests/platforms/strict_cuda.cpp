// The test driver and NVRTC in one library, with habits of real drivers that the test driver lacks:
//
// - It is older than NVRTC, so it refuses PTX and loads machine code. To run that, it has NVRTC put the PTX
//   behind each cubin.
// - It obeys CUDA_LAUNCH_BLOCKING, and lists the CUDA_ variables that it sees in $WARPTUNE_TEST_VARIABLES.
// - Its devices are MIG slices of one card, with WARPTUNE_TEST_MULTIPROCESSORS each.
#include <cuda.h>
#include <elf.h>
#include <nvrtc.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "tests/durability/staged_faults.hpp"

// Newer headers turn this name into the next version's.
#undef cuDeviceGetUuid

namespace warptune::staged {

extern "C" nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size_bytes) {
    std::size_t ptx_bytes = 0;
    nvrtcGetPTXSize(program, &ptx_bytes);
    const nvrtcResult result = real(nvrtcGetCUBINSize, __func__)(program, size_bytes);
    *size_bytes += ptx_bytes;
    return result;
}

// A cubin has no entry address, so that field can say where the PTX is.
extern "C" nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
    std::size_t cubin_bytes = 0;
    real(nvrtcGetCUBINSize, "nvrtcGetCUBINSize")(program, &cubin_bytes);
    const nvrtcResult result = real(nvrtcGetCUBIN, __func__)(program, image);
    if (result != NVRTC_SUCCESS) return result;
    std::memcpy(image + offsetof(Elf64_Ehdr, e_entry), &cubin_bytes, sizeof cubin_bytes);
    return nvrtcGetPTX(program, image + cubin_bytes);
}

extern "C" CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    constexpr int unsupported_ptx_version = 222;
    const auto* bytes = static_cast<const char*>(image);
    if (std::strncmp(bytes, ELFMAG, SELFMAG) != 0) return static_cast<CUresult>(unsupported_ptx_version);
    std::size_t cubin_bytes = 0;
    std::memcpy(&cubin_bytes, bytes + offsetof(Elf64_Ehdr, e_entry), sizeof cubin_bytes);
    return real(cuModuleLoadData, __func__)(module, bytes + cubin_bytes);
}

extern "C" CUresult cuInit(unsigned flags) {
    for (char** variable = environ; *variable; variable++)
        if (std::getenv("WARPTUNE_TEST_VARIABLES") && std::string_view(*variable).starts_with("CUDA_"))
            std::ofstream(std::getenv("WARPTUNE_TEST_VARIABLES"), std::ios::app) << *variable << '\n';
    return real(cuInit, __func__)(flags);
}

extern "C" CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z,
                                   unsigned shared_bytes, CUstream stream, void** parameters, void** extra) {
    const CUresult result = real(cuLaunchKernel, __func__)(function, grid_x, grid_y, grid_z, block_x, block_y,
                                                           block_z, shared_bytes, stream, parameters, extra);
    return result == CUDA_SUCCESS && std::getenv("CUDA_LAUNCH_BLOCKING") ? cuStreamSynchronize(stream)
                                                                         : result;
}

extern "C" CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice /*device*/) {
    return real(cuDeviceGetUuid, __func__)(uuid, 0);
}

extern "C" CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
    return real(cuDeviceGetUuid, "cuDeviceGetUuid")(uuid, device);
}

extern "C" CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    const CUresult result = real(cuDeviceGetAttribute, __func__)(value, attribute, device);
    const char* count = std::getenv("WARPTUNE_TEST_MULTIPROCESSORS");
    if (count && attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *value = std::stoi(count);
    return result;
}

}  // namespace warptune::staged
