#include "tools/preload/run/private_graphs.hpp"

#include <algorithm>
#include <utility>

#include "tools/preload/run/graph_nodes.hpp"
#include "tools/preload/run/options.hpp"
#include "tools/preload/run/streams.hpp"

namespace warptune::run {
namespace {

// Making a graph takes 10 to 200 us, and each of its launches saves the host 1.5 us or more.
constexpr std::uint64_t plain_launches = 256;
// Before CUDA 12.6, a graph's launch costs the host more with each node.
constexpr int least_driver_version = 12060;

// A graph does not take its stream's attributes, such as a window that is to stay in L2.
constinit std::atomic<bool> has_set_stream_attribute = false;

struct PrivateGraphApi {
    const SharedLibrary& library = cuda().library;
    EntryPoint<int(cu::Stream, void**)> green_context_of{library, "cuStreamGetGreenCtx", true};
    EntryPoint<int(cu::Graph*, unsigned)> create{library, "cuGraphCreate", true};
    EntryPoint<int(cu::Node*, cu::Graph, const cu::Node*, std::size_t, const cu::KernelNode*)> add_kernel{
        library, "cuGraphAddKernelNode_v2", true};
    EntryPoint<int(cu::Graph)> destroy{library, "cuGraphDestroy", true};
};

const PrivateGraphApi& private_graph_api() {
    static const PrivateGraphApi api;
    return api;
}

// The recorder and the verifier follow plain launches.
bool may_use_graphs() {
    int version = 0;
    cuda().version(&version);
    return version >= least_driver_version && !options().no_graphs && hooks::launch_layers() == 1;
}

}  // namespace

void PrivateGraphs::Lane::build(const WinnersWork& work, cu::Stream stream) {
    const PrivateGraphApi& api = private_graph_api();
    const library::BesideCapture beside;
    // A green context's stream confines plain launches to its part of the GPU, and not a graph's.
    void* green_context = nullptr;
    api.green_context_of(stream, &green_context);
    if (green_context) return;

    api.create(&graph, 0);
    std::vector<cu::Node> last;  // none at first
    for (const VariablePair& pair : work.variables)
        last = {add_copy(graph, last, pair.copy, pair.original, pair.size_bytes, work.context)};
    for (const cu::KernelNodeV1& step : work.steps) {
        const cu::KernelNode kernel{step};
        api.add_kernel(&steps.emplace_back(), graph, last.data(), last.size(), &kernel);
        last = {steps.back()};
    }
    for (const VariablePair& pair : work.variables)
        if (!pair.buffer->read_only)
            last = {add_copy(graph, last, pair.original, pair.copy, pair.size_bytes, work.context)};
    cu::GraphExec made = nullptr;
    if (hooks::entry::cuGraphInstantiateWithFlags.direct(&made, graph, 0) == cu::success) exec = made;
}

// Launches that are queued already keep their arguments.
bool PrivateGraphs::Lane::launch(const WinnersWork& work, cu::Stream stream) const {
    for (std::size_t k = 0; k < steps.size(); k++)
        if (hooks::entry::cuGraphExecKernelNodeSetParams.direct(exec, steps[k], &work.steps[k]) !=
            cu::success)
            return false;
    return hooks::entry::cuGraphLaunch.direct(exec, stream) == cu::success;
}

// The driver lets queued launches finish.
void PrivateGraphs::Lane::destroy() {
    if (!graph) return;
    const library::BesideCapture beside;
    if (exec) hooks::entry::cuGraphExecDestroy.direct(std::exchange(exec, nullptr));
    private_graph_api().destroy.unchecked(std::exchange(graph, nullptr));
}

PrivateGraphs::Lane& PrivateGraphs::lane_at(const Place& place) {
    if (const auto known = std::ranges::find(lanes_, place, &Lane::place); known != lanes_.end())
        return *known;
    Lane& lane = lanes_[oldest_++ % lanes_.size()];
    lane.destroy();
    return lane = {place};
}

bool PrivateGraphs::queue(const hooks::KernelLaunch& original, const WinnersWork& work) {
    if (!original.attributes.empty() || has_set_stream_attribute) return false;
    // Another thread may be waiting for room in its stream, and that stream for this launch.
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    Place place{original.kernel, work.route, stream_key(original.stream), destroyed_streams()};
    if (work.steps.size() == 1 && work.variables.empty()) {
        place.grid = work.steps[0].grid;
        place.block = work.steps[0].block;
    }
    Lane& lane = lane_at(place);
    if (lane.launches++ == plain_launches)
        hooks::quietly([&] {
            if (may_use_graphs()) lane.build(work, original.stream);
        });
    if (!lane.exec) return false;
    if (lane.launch(work, original.stream)) return true;
    lane.destroy();
    return false;
}

void watch_stream_attributes() {
    hooks::wrap_each(
        [](auto next, auto... arguments) {
            has_set_stream_attribute = true;
            return next(arguments...);
        },
        hooks::entry::cuStreamSetAttribute, hooks::entry::cuStreamSetAttribute_ptsz);
}

}  // namespace warptune::run
