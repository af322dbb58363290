// The entry points for modules, kernels, streams and events.
#include <algorithm>
#include <cstring>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

Kernel& kernel_of(CUfunction function) {
    for (LoadedModule& module : driver().modules.all())
        for (auto& [name, kernel] : module.kernels)
            if (reinterpret_cast<CUfunction>(&kernel) == function) return kernel;
    throw Failure{CUDA_ERROR_INVALID_HANDLE};
}

std::size_t kernel_attribute(const Kernel& kernel, CUfunction_attribute attribute) {
    switch (attribute) {
        case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return kernel.max_threads;
        case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return kernel.static_shared_bytes;
        case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return kernel.max_dynamic_shared_bytes;
        case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return kernel.routines.at(kernel.entry).frame_bytes;
        case CU_FUNC_ATTRIBUTE_NUM_REGS: return 32;  // few enough for any block
        case CU_FUNC_ATTRIBUTE_PTX_VERSION:
        case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return settings().architecture;
        default: return 0;
    }
}

void check_launch(const Launch& launch) {
    const Kernel& kernel = *launch.kernel;
    for (std::size_t axis = 0; axis < 3; axis++) {
        require(launch.grid[axis] >= 1 && launch.grid[axis] <= max_grid[axis]);
        require(launch.block[axis] >= 1 && launch.block[axis] <= max_block[axis]);
    }
    require(launch.block[0] * launch.block[1] * launch.block[2] <= kernel.max_threads);
    require(kernel.required_block.value_or(launch.block) == launch.block);
    require(launch.dynamic_shared_bytes <= kernel.max_dynamic_shared_bytes);
}

std::vector<std::byte> packed_parameters(const Kernel& kernel, void** values) {
    std::vector<std::byte> bytes(kernel.parameter_bytes);
    for (std::size_t i = 0; i < kernel.parameters.size(); i++) {
        require(values != nullptr && values[i] != nullptr);
        std::memcpy(bytes.data() + kernel.parameters[i].offset_bytes, values[i],
                    kernel.parameters[i].size_bytes);
    }
    return bytes;
}

void query(Queue::Ticket ticket) {
    require(driver().queue.is_done(ticket), CUDA_ERROR_NOT_READY);
    driver().wait_for(ticket);
}

std::uint64_t recorded_time_ns(CUevent handle) {
    const Event& event = driver().events.at(handle);
    require(event.time_ns != nullptr, CUDA_ERROR_INVALID_HANDLE);
    query(event.ticket);
    return *event.time_ns;
}

}  // namespace

WARPTUNE_ENTRY cuModuleLoadData(CUmodule* module, const void* image) {
    return enter(__func__, Needs::context, [&] {
        require(image != nullptr);
        const std::string_view text = static_cast<const char*>(image);
        require(!text.starts_with("\177ELF"), CUDA_ERROR_NO_BINARY_FOR_GPU);
        driver().modules.create(module, text, driver().memory);
    });
}

WARPTUNE_ENTRY cuModuleUnload(CUmodule module) {
    return enter(__func__, Needs::context, [&] {
        driver().synchronise();
        driver().modules.destroy(module);
    });
}

WARPTUNE_ENTRY cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    return enter(__func__, Needs::context, [&] {
        require(name != nullptr);
        auto& kernels = driver().modules.at(module).kernels;
        require(kernels.contains(name), CUDA_ERROR_NOT_FOUND);
        give(function, reinterpret_cast<CUfunction>(&kernels.at(name)));
    });
}

WARPTUNE_ENTRY cuModuleGetGlobal_v2(CUdeviceptr* address, std::size_t* size_bytes, CUmodule module,
                                    const char* name) {
    return enter(__func__, Needs::context, [&] {
        require(name != nullptr);
        const Symbol& symbol = driver().modules.at(module).symbols.at(name);
        if (address) *address = symbol.address;
        if (size_bytes) *size_bytes = symbol.size_bytes;
    });
}

WARPTUNE_ENTRY cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
    return enter(__func__, Needs::context,
                 [&] { give(value, kernel_attribute(kernel_of(function), attribute)); });
}

WARPTUNE_ENTRY cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    return enter(__func__, Needs::context, [&] {
        Kernel& kernel = kernel_of(function);
        if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) return;
        require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
        require(value >= 0 && value + kernel.static_shared_bytes <= optin_shared_limit_bytes);
        kernel.max_dynamic_shared_bytes = value;
    });
}

// Registers never limit it, since every kernel is said to use 32.
WARPTUNE_ENTRY cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function,
                                                           int block_threads,
                                                           std::size_t dynamic_shared_bytes) {
    return enter(__func__, Needs::context, [&] {
        constexpr std::size_t most_blocks = 32;
        constexpr std::size_t most_warps = 64;
        require(block_threads > 0);
        const std::size_t shared_bytes = kernel_of(function).static_shared_bytes + dynamic_shared_bytes;
        give(blocks, std::min({most_blocks, most_warps / ((block_threads + warp_size - 1) / warp_size),
                               optin_shared_limit_bytes / std::max<std::size_t>(shared_bytes, 1)}));
    });
}

WARPTUNE_ENTRY cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                              CUstream stream, void** parameters, void** extra) {
    return enter(__func__, Needs::context, [&] {
        require(extra == nullptr, CUDA_ERROR_NOT_SUPPORTED);
        driver().check_stream(stream);
        const Kernel& kernel = kernel_of(function);
        Launch launch{.kernel = &kernel,
                      .grid = {grid_x, grid_y, grid_z},
                      .block = {block_x, block_y, block_z},
                      .dynamic_shared_bytes = shared_bytes,
                      .parameters = packed_parameters(kernel, parameters)};
        check_launch(launch);
        driver().queue.submit(
            [launch]() mutable { driver().queue.spend(run_kernel(launch, driver().memory)); });
    });
}

WARPTUNE_ENTRY cuStreamCreate(CUstream* stream, unsigned) {
    return enter(__func__, Needs::context, [&] { driver().streams.create(stream); });
}

WARPTUNE_ENTRY cuStreamDestroy_v2(CUstream stream) {
    return enter(__func__, Needs::context, [&] { driver().streams.destroy(stream); });
}

WARPTUNE_ENTRY cuStreamQuery(CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        driver().check_stream(stream);
        query(driver().queue.last_ticket());
    });
}

WARPTUNE_ENTRY cuStreamSynchronize(CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        driver().check_stream(stream);
        driver().synchronise();
    });
}

WARPTUNE_ENTRY cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode) {
    return enter(__func__, Needs::context, [&] { driver().streams.at(stream).is_capturing = true; });
}

WARPTUNE_ENTRY cuStreamEndCapture(CUstream stream, CUgraph* graph) {
    return enter(__func__, Needs::context, [&] {
        driver().streams.at(stream).is_capturing = false;
        give(graph, nullptr);
    });
}

WARPTUNE_ENTRY cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
    return enter(__func__, Needs::context, [&] {
        give(status, driver().check_stream(stream).is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                                : CU_STREAM_CAPTURE_STATUS_NONE);
    });
}

WARPTUNE_ENTRY cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
    static thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return enter(__func__, Needs::nothing, [&] { std::swap(current, *mode); });
}

WARPTUNE_ENTRY cuEventCreate(CUevent* event, unsigned) {
    return enter(__func__, Needs::context, [&] { driver().events.create(event); });
}

WARPTUNE_ENTRY cuEventDestroy_v2(CUevent event) {
    return enter(__func__, Needs::context, [&] { driver().events.destroy(event); });
}

WARPTUNE_ENTRY cuEventRecord(CUevent handle, CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        driver().check_stream(stream);
        Event& event = driver().events.at(handle);
        event.time_ns = std::make_shared<std::uint64_t>();
        event.ticket =
            driver().queue.submit([time_ns = event.time_ns] { *time_ns = driver().queue.clock_ns(); });
    });
}

WARPTUNE_ENTRY cuEventQuery(CUevent event) {
    return enter(__func__, Needs::context, [&] { query(driver().events.at(event).ticket); });
}

WARPTUNE_ENTRY cuEventSynchronize(CUevent event) {
    return enter(__func__, Needs::context, [&] { driver().wait_for(driver().events.at(event).ticket); });
}

WARPTUNE_ENTRY cuEventElapsedTime(float* time_ms, CUevent start, CUevent end) {
    return enter(__func__, Needs::context, [&] {
        const auto time_ns = static_cast<std::int64_t>(recorded_time_ns(end) - recorded_time_ns(start));
        give(time_ms, static_cast<double>(time_ns) / 1e6);
    });
}

}  // namespace warptune::sim
