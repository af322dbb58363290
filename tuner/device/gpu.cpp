#include "tuner/device/gpu.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/jetson.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/device/compatibility.hpp"

namespace warptune {
namespace {

int count_devices() {
    int count = 0;
    try {
        cuda().init(0u);
        cuda().device_count(&count);
    } catch (const CudaError& error) {
        throw NoGpu(error.what());
    }
    if (count == 0) throw NoGpu("the driver finds no CUDA device");
    return count;
}

int attribute_of(CUdevice device, CUdevice_attribute which) {
    int value = 0;
    cuda().device_attribute(&value, which, device);
    return value;
}

DeviceInfo describe_device(CUdevice device) {
    const auto attribute = [&](CUdevice_attribute which) { return attribute_of(device, which); };
    std::array<char, 256> name{};
    std::size_t memory_bytes = 0;
    int driver = 0;
    cuda().device_name(name.data(), static_cast<int>(name.size() - 1), device);
    cuda().device_memory(&memory_bytes, device);
    cuda().version(&driver);

    const int arch = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    const int shared_bytes = std::max(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                                      attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    return {.device = {.name = name.data(),
                       .arch = arch,
                       .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                       .memory_bytes = memory_bytes,
                       .l2_bytes = static_cast<std::uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE))},
            .target = {.arch = arch,
                       .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
                       .shared_bytes_per_block = static_cast<std::size_t>(shared_bytes),
                       .texture_texels = attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH),
                       .texture_align_bytes =
                           static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)),
                       .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)},
            .driver = driver,
            .power_mode = jetson_power_mode(),
            .uuid = uuid_of(device),
            .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
            .has_watchdog = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0};
}

CUdevice device_at(int ordinal) {
    CUdevice device = 0;
    cuda().device(&device, ordinal);
    return device;
}

}  // namespace

std::vector<DeviceInfo> describe_devices() {
    std::vector<DeviceInfo> devices(count_devices());
    for (std::size_t ordinal = 0; ordinal < devices.size(); ordinal++)
        devices[ordinal] = describe_device(device_at(static_cast<int>(ordinal)));
    return devices;
}

Gpu::Gpu(int ordinal) {
    count_devices();
    device_ = device_at(ordinal);
    info_ = describe_device(device_);
    CUcontext context = nullptr;
    cuda().retain_context(&context, device_);
    cuda().set_context(context);
    // A blocking stream, so that synchronous copies keep their place in its order.
    cuda().create_stream(&stream_, 0u);
}

int Gpu::attribute(CUdevice_attribute which) const {
    return attribute_of(device_, which);
}

std::uint64_t Gpu::free_bytes() const {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda().memory_info(&free, &total);
    return info_.integrated ? shared_memory_for_gpu(free, total, available_memory_bytes()) : free;
}

void Gpu::launch(CUfunction kernel, const Geometry& geometry, void** arguments) const {
    const auto& [grid, block, shared_bytes] = geometry;
    cuda().launch(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                  static_cast<unsigned>(shared_bytes), stream_, arguments, static_cast<void**>(nullptr));
}

unsigned Gpu::blocks_for(std::uint64_t wanted) const {
    return static_cast<unsigned>(
        std::clamp<std::uint64_t>(wanted, 1, 8 * static_cast<std::uint64_t>(info_.device.multiprocessors)));
}

}  // namespace warptune
