// The entry points for kernels, streams and events.
#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

using KernelWatcher = void (*)(const char* name, const unsigned* grid, const unsigned* block,
                               unsigned shared_bytes, std::uint64_t start_ns, std::uint64_t end_ns);
std::atomic<KernelWatcher> kernel_watcher = nullptr;
std::atomic<void (*)()> query_watcher = nullptr;

Kernel& kernel_of(CUfunction function) {
    return find_kernel(function).kernel;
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

std::vector<std::byte> packed_parameters(const Kernel& kernel, void** values, void** extra) {
    std::vector<std::byte> bytes(kernel.parameter_bytes);
    if (extra) {
        require(!values && extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER &&
                extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE);
        require(*static_cast<std::size_t*>(extra[3]) >= bytes.size());
        std::memcpy(bytes.data(), extra[1], bytes.size());
        return bytes;
    }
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

CUresult enter_launch(std::string_view entry_point, const NodeLaunch& launch, CUstream stream) {
    return enter(entry_point, Needs::context, [&] { driver().submit(stream, kernel_node(launch)); });
}

}  // namespace

Node kernel_node(const NodeLaunch& given) {
    const FoundKernel found = find_kernel(given.function);
    require(found.module.context == current_context(), CUDA_ERROR_INVALID_HANDLE);
    Launch launch{.kernel = &found.kernel,
                  .grid = {given.grid[0], given.grid[1], given.grid[2]},
                  .block = {given.block[0], given.block[1], given.block[2]},
                  .dynamic_shared_bytes = given.shared_bytes,
                  .parameters = packed_parameters(found.kernel, given.arguments, given.extra)};
    check_launch(launch);
    const auto arguments = std::make_shared<Node::Arguments>(Node::Arguments{launch.parameters});
    for (const Extent& parameter : found.kernel.parameters)
        arguments->addresses.push_back(arguments->bytes.data() + parameter.offset_bytes);
    const auto task = [launch, given, name = found.name.c_str()] {
        const std::uint64_t start_ns = driver().queue.clock_ns();
        Launch running = launch;
        driver().queue.spend(run_kernel(running, driver().memory));
        if (const KernelWatcher watcher = kernel_watcher)
            watcher(name, given.grid.data(), given.block.data(), given.shared_bytes, start_ns,
                    driver().queue.clock_ns());
    };
    return {CU_GRAPH_NODE_TYPE_KERNEL,
            task,
            {reinterpret_cast<CUfunction>(&found.kernel), given.grid, given.block, given.shared_bytes,
             arguments->addresses.data()},
            arguments,
            static_cast<void*>(given.function) == &found.kernel ? nullptr : given.function};
}

// For the stand-in for CUPTI. It is told of kernels on the device's thread, and of queries on the caller's.
extern "C" __attribute__((visibility("default"))) void warptune_test_watch_kernels(KernelWatcher watcher,
                                                                                   void (*on_query)()) {
    kernel_watcher = watcher;
    query_watcher = on_query;
}

WARPTUNE_ENTRY cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset_bytes,
                                  std::size_t* size_bytes) {
    if (const auto watcher = query_watcher.load()) watcher();
    return enter(__func__, Needs::context, [&] {
        require(index < kernel_of(function).parameters.size());
        give(offset_bytes, kernel_of(function).parameters[index].offset_bytes);
        give(size_bytes, kernel_of(function).parameters[index].size_bytes);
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
    return enter_launch(
        __func__,
        {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, parameters, extra},
        stream);
}

#if CUDA_VERSION >= 11080
// No attribute affects the simulation.
WARPTUNE_ENTRY cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters,
                                void** extra) {
    return enter_launch(__func__,
                        {function,
                         {config->gridDimX, config->gridDimY, config->gridDimZ},
                         {config->blockDimX, config->blockDimY, config->blockDimZ},
                         config->sharedMemBytes,
                         parameters,
                         extra},
                        config->hStream);
}
#endif

WARPTUNE_ENTRY cuStreamCreate(CUstream* stream, unsigned) {
    return enter(__func__, Needs::context, [&] { driver().streams.create(stream); });
}

WARPTUNE_ENTRY cuStreamDestroy_v2(CUstream stream) {
    return enter(__func__, Needs::context, [&] { driver().streams.destroy(stream); });
}

#if CUDA_VERSION >= 12040
WARPTUNE_ENTRY cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* context) {
    return enter(__func__, Needs::context, [&] {
        driver().check_stream(stream);
        give(context, nullptr);
    });
}
#endif

#if CUDA_VERSION >= 11000
WARPTUNE_ENTRY cuStreamSetAttribute(CUstream stream, CUstreamAttrID, const CUstreamAttrValue*) {
    return enter(__func__, Needs::context, [&] { driver().check_stream(stream); });
}
#endif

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
    return enter(__func__, Needs::context,
                 [&] { driver().graphs.create(&driver().streams.at(stream).capture); });
}

WARPTUNE_ENTRY cuStreamEndCapture(CUstream stream, CUgraph* graph) {
    return enter(__func__, Needs::context, [&] {
        require(driver().streams.at(stream).capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
        give(graph, reinterpret_cast<CUgraph>(std::exchange(driver().streams.at(stream).capture, nullptr)));
    });
}

WARPTUNE_ENTRY cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
    return enter(__func__, Needs::context, [&] {
        give(status, driver().check_stream(stream).capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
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
