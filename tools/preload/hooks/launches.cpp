#include "tools/preload/hooks/launches.hpp"

#include <algorithm>

#include "core/driver.hpp"

namespace warptune::hooks {
namespace {

constinit LaunchChain launch_chain{submit};
constinit std::atomic<int> open_captures = 0;

// Nothing if the kernel is unknown.
std::optional<int> offer(KernelLaunch launch) {
    quietly([&] { launch.kernel = kernel_of(launch.function); });
    return launch.kernel ? std::optional(launch_chain(launch)) : std::nullopt;
}

void watch_launches() {
    wrap_each(
        [](auto next, cu::Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
           unsigned bz, unsigned shared_bytes, cu::Stream stream, void** arguments, auto... extra) {
            KernelLaunch launch{.function = function,
                                .geometry = {{gx, gy, gz}, {bx, by, bz}, shared_bytes},
                                .stream = next.stream(stream),
                                .arguments = arguments,
                                .is_cooperative = sizeof...(extra) == 0};
            ((launch.extra = extra), ...);
            if (const auto result = offer(launch)) return *result;
            return next(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, arguments, extra...);
        },
        entry::cuLaunchKernel, entry::cuLaunchKernel_ptsz, entry::cuLaunchCooperativeKernel,
        entry::cuLaunchCooperativeKernel_ptsz);
    wrap_each(
        [](auto next, const cu::LaunchConfig* config, cu::Function function, void** arguments, void** extra) {
            if (!config || (config->attribute_count > 0 && !config->attributes))
                return next(config, function, arguments, extra);
            const std::span attributes(config->attributes, config->attribute_count);
            const auto cooperates = [](const cu::LaunchAttribute& attribute) {
                return attribute.id == cu::LaunchAttribute::cooperative && attribute.value[0] != 0;
            };
            const auto result = offer({.function = function,
                                       .geometry = {config->grid, config->block, config->shared_bytes},
                                       .stream = next.stream(config->stream),
                                       .arguments = arguments,
                                       .extra = extra,
                                       .attributes = attributes,
                                       .is_cooperative = std::ranges::any_of(attributes, cooperates)});
            return result ? *result : next(config, function, arguments, extra);
        },
        entry::cuLaunchKernelEx, entry::cuLaunchKernelEx_ptsz);
}

bool driver_captures(cu::Stream stream) {
    int status = 0;
    return cuda().is_capturing.unchecked(stream, &status) != cu::success || status != 0;
}

void watch_captures() {
    wrap_each(
        [](auto next, auto... arguments) {
            open_captures++;
            const int result = next(arguments...);
            if (result != cu::success) open_captures--;
            return result;
        },
        entry::cuStreamBeginCapture, entry::cuStreamBeginCapture_ptsz, entry::cuStreamBeginCapture_v2,
        entry::cuStreamBeginCapture_v2_ptsz, entry::cuStreamBeginCaptureToGraph,
        entry::cuStreamBeginCaptureToGraph_ptsz);
    // After a failure the capture may still be open. Counting one too many only costs time.
    wrap_each(
        [](auto next, cu::Stream stream, cu::Graph* graph) {
            const int result = next(stream, graph);
            if (result == cu::success) open_captures--;
            return result;
        },
        entry::cuStreamEndCapture, entry::cuStreamEndCapture_ptsz);
}

}  // namespace

NextLaunch wrap_launches(LaunchChain::Layer layer) {
    if (launch_chain.depth == 0) {
        watch_kernels();
        watch_launches();
        watch_captures();
    }
    return launch_chain.wrap(layer);
}

std::size_t launch_layers() {
    return launch_chain.depth;
}

int submit(const KernelLaunch& launch) {
    const auto& [grid, block, wide_shared_bytes] = launch.geometry;
    const auto shared_bytes = static_cast<unsigned>(wide_shared_bytes);
    if (!launch.attributes.empty()) {
        const cu::LaunchConfig config{grid,
                                      block,
                                      shared_bytes,
                                      launch.stream,
                                      launch.attributes.data(),
                                      static_cast<unsigned>(launch.attributes.size())};
        return entry::cuLaunchKernelEx.direct(&config, launch.function, launch.arguments, launch.extra);
    }
    if (launch.is_cooperative)
        return entry::cuLaunchCooperativeKernel.direct(launch.function, grid[0], grid[1], grid[2], block[0],
                                                       block[1], block[2], shared_bytes, launch.stream,
                                                       launch.arguments);
    return entry::cuLaunchKernel.direct(launch.function, grid[0], grid[1], grid[2], block[0], block[1],
                                        block[2], shared_bytes, launch.stream, launch.arguments,
                                        launch.extra);
}

KernelLaunch launch_of(const cu::KernelNode& node) {
    cu::Function function = node.function ? node.function : reinterpret_cast<cu::Function>(node.kernel);
    return {.kernel = kernel_of(node),
            .function = function,
            .geometry = {node.grid, node.block, node.shared_bytes},
            .arguments = node.arguments,
            .extra = node.extra};
}

cu::KernelNodeV1 node_of(cu::Function function, const Geometry& geometry, const void* const* arguments) {
    return {function, geometry.grid, geometry.block, static_cast<unsigned>(geometry.shared_bytes),
            const_cast<void**>(arguments)};
}

bool any_stream_is_captured() {
    return open_captures.load(std::memory_order_relaxed) != 0;
}

bool is_being_captured(cu::Stream stream) {
    return any_stream_is_captured() && driver_captures(stream);
}

}  // namespace warptune::hooks
