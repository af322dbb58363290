// The entry points for devices, contexts and the names of errors.
#include <cstdio>
#include <cstring>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

// A device's primary context is the address of its place here.
std::array<char, 64> contexts;

CUresult enter_for(std::string_view entry_point, CUdevice device, const std::function<void()>& body) {
    return enter(entry_point, Needs::initialisation, [&] {
        require(device >= 0 && device < settings().devices && device < std::ssize(contexts),
                CUDA_ERROR_INVALID_DEVICE);
        body();
    });
}

// A feature that is not listed is absent.
std::size_t device_attribute(CUdevice_attribute attribute, CUdevice device) {
    switch (attribute) {
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return settings().architecture / 10;
        case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return settings().architecture % 10;
        case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return multiprocessors;
        case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return warp_size;
        case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return std::size_t{clock_ghz} * 1'000'000;
        case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return 1'000'000;
        case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return 32;
        case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return max_block_threads;
        case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
        case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
        case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
        case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
            return max_block[attribute - CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X];
        case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
        case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
        case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
            return max_grid[attribute - CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X];
        case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return default_shared_limit_bytes;
        case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return optin_shared_limit_bytes;
        case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
        case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
        case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: return 64 << 10;
        case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 16 << 10;  // read twice over before each timed launch
        case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH: return max_texels;
        case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return texture_alignment_bytes;
        case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return settings().driver_version >= 11020;
        case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: return 32;
        case CU_DEVICE_ATTRIBUTE_MAX_PITCH: return 0x7fffffff;
        case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY: return 1;
        case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return device;
        default: return 0;
    }
}

struct ErrorText {
    CUresult error;
    const char* name;
    const char* description;
};

#define WARPTUNE_ERROR(name, description) \
    ErrorText {                           \
        name, #name, description          \
    }
constexpr std::array error_texts = {
    WARPTUNE_ERROR(CUDA_SUCCESS, "no error"),
    WARPTUNE_ERROR(CUDA_ERROR_INVALID_VALUE, "an argument is invalid"),
    WARPTUNE_ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    WARPTUNE_ERROR(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialised"),
    WARPTUNE_ERROR(CUDA_ERROR_NO_DEVICE, "there is no device"),
    WARPTUNE_ERROR(CUDA_ERROR_INVALID_DEVICE, "there is no such device"),
    WARPTUNE_ERROR(CUDA_ERROR_INVALID_CONTEXT, "the thread has no context"),
    WARPTUNE_ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "the device cannot run this binary"),
    WARPTUNE_ERROR(CUDA_ERROR_INVALID_PTX, "the device cannot run this PTX"),
    WARPTUNE_ERROR(CUDA_ERROR_INVALID_HANDLE, "a handle is invalid"),
    WARPTUNE_ERROR(CUDA_ERROR_NOT_FOUND, "the module has no such name"),
    WARPTUNE_ERROR(CUDA_ERROR_NOT_READY, "the work has not finished"),
    WARPTUNE_ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel made an illegal memory access"),
    WARPTUNE_ERROR(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the launch needs too many resources"),
    WARPTUNE_ERROR(CUDA_ERROR_LAUNCH_TIMEOUT, "a kernel ran for too long"),
    WARPTUNE_ERROR(CUDA_ERROR_ASSERT, "a kernel's assertion failed"),
    WARPTUNE_ERROR(CUDA_ERROR_MISALIGNED_ADDRESS, "a kernel used a misaligned address"),
    WARPTUNE_ERROR(CUDA_ERROR_INVALID_PC, "a kernel jumped to no code"),
    WARPTUNE_ERROR(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"),
    WARPTUNE_ERROR(CUDA_ERROR_NOT_SUPPORTED, "the operation is not supported"),
    WARPTUNE_ERROR(CUDA_ERROR_UNKNOWN, "unknown error")};
#undef WARPTUNE_ERROR

void give_error_text(CUresult error, const char* ErrorText::*part, const char** text) {
    const auto* found = std::ranges::find(error_texts, error, &ErrorText::error);
    give(text, found == error_texts.end() ? nullptr : found->*part);
    require(*text != nullptr);
}

}  // namespace

WARPTUNE_ENTRY cuInit(unsigned flags) {
    return enter(__func__, Needs::nothing, [&] {
        require(flags == 0);
        require(settings().devices > 0, CUDA_ERROR_NO_DEVICE);
        initialise_driver();
    });
}

WARPTUNE_ENTRY cuDriverGetVersion(int* version) {
    return enter(__func__, Needs::nothing, [&] { give(version, settings().driver_version); });
}

WARPTUNE_ENTRY cuGetErrorName(CUresult error, const char** text) {
    return enter(__func__, Needs::nothing, [&] { give_error_text(error, &ErrorText::name, text); });
}

WARPTUNE_ENTRY cuGetErrorString(CUresult error, const char** text) {
    return enter(__func__, Needs::nothing, [&] { give_error_text(error, &ErrorText::description, text); });
}

WARPTUNE_ENTRY cuDeviceGetCount(int* count) {
    return enter(__func__, Needs::initialisation, [&] { give(count, settings().devices); });
}

WARPTUNE_ENTRY cuDeviceGet(CUdevice* device, int ordinal) {
    return enter_for(__func__, ordinal, [&] { give(device, ordinal); });
}

WARPTUNE_ENTRY cuDeviceGetName(char* name, int length, CUdevice device) {
    return enter_for(__func__, device, [&] {
        require(name != nullptr && length > 0);
        std::snprintf(name, length, "%s", device_name(device).c_str());
    });
}

WARPTUNE_ENTRY cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
    return enter_for(__func__, device, [&] { give(value, device_attribute(attribute, device)); });
}

WARPTUNE_ENTRY cuDeviceTotalMem_v2(std::size_t* size_bytes, CUdevice device) {
    return enter_for(__func__, device, [&] { give(size_bytes, settings().memory_bytes); });
}

WARPTUNE_ENTRY cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
    return enter_for(__func__, device, [&] {
        const std::array<std::uint64_t, 2> halves{std::hash<std::string>()(device_name(device)), device + 1U};
        give(uuid, std::bit_cast<CUuuid>(halves));
    });
}

WARPTUNE_ENTRY cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    return enter_for(__func__, device, [&] {
        give(context, reinterpret_cast<CUcontext>(&contexts[device]));
        note_device_in_use(device);
        driver().active_devices.insert(device);
    });
}

// Someone is always taken to hold it still.
WARPTUNE_ENTRY cuDevicePrimaryCtxRelease(CUdevice device) {
    return enter_for(__func__, device, [] {});
}

WARPTUNE_ENTRY cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
    return enter_for(__func__, device, [&] {
        give(flags, 0);
        give(active, driver().active_devices.contains(device));
    });
}

// Only its modules go.
WARPTUNE_ENTRY cuDevicePrimaryCtxReset(CUdevice device) {
    return enter_for(__func__, device, [&] {
        unload_modules_of(reinterpret_cast<CUcontext>(&contexts[device]));
        driver().active_devices.erase(device);
    });
}

WARPTUNE_ENTRY cuCtxSetCurrent(CUcontext context) {
    return enter(__func__, Needs::initialisation, [&] { current_context() = context; });
}

WARPTUNE_ENTRY cuCtxGetCurrent(CUcontext* context) {
    return enter(__func__, Needs::initialisation, [&] { give(context, current_context()); });
}

WARPTUNE_ENTRY cuCtxGetDevice(CUdevice* device) {
    return enter(__func__, Needs::context,
                 [&] { give(device, reinterpret_cast<char*>(current_context()) - contexts.data()); });
}

// No limit affects the simulation.
WARPTUNE_ENTRY cuCtxSetLimit(CUlimit limit, std::size_t) {
    return enter(__func__, Needs::context, [&] { require(limit < CU_LIMIT_MAX); });
}

WARPTUNE_ENTRY cuCtxSynchronize() {
    return enter(__func__, Needs::context, [] { driver().synchronise(); });
}

}  // namespace warptune::sim
