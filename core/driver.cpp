#include "core/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace warptune {
namespace {

std::string describe_error(int result, std::string_view call) {
    const char* name = nullptr;
    const char* text = nullptr;
    cuda().error_name.unchecked(result, &name);
    cuda().error_string.unchecked(result, &text);
    return fmt::format("{} ({}, from {})", text ? text : "unknown error",
                       name ? name : fmt::to_string(result), call);
}

SharedLibrary open_driver_library() {
    const auto library = SharedLibrary::open("WARPTUNE_LIBCUDA", {"libcuda.so.1"});
    if (!library) throw NoGpu("no NVIDIA driver is installed (libcuda.so.1)");
    return *library;
}

}  // namespace

CudaError::CudaError(int result, std::string_view call)
    : std::runtime_error(describe_error(result, call)), code(result) {}

const Driver& cuda() {
    static const Driver driver{open_driver_library()};
    return driver;
}

std::string uuid_of(int device) {
    std::array<unsigned char, 16> bytes{};
    (cuda().device_uuid ? cuda().device_uuid : cuda().card_uuid)(reinterpret_cast<CUuuid_st*>(bytes.data()),
                                                                 device);
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

bool has_memory_pools(int device) {
    int supported = 0;
    return cuda().create_pool &&
           cuda().device_attribute.unchecked(&supported, cu::memory_pools, device) == cu::success &&
           supported != 0;
}

}  // namespace warptune
