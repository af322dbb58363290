#include "tools/preload/record/record.hpp"

#include <cstdlib>

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/record/driver_calls.hpp"
#include "tools/preload/record/files.hpp"
#include "tools/preload/record/host_clock.hpp"
#include "tools/preload/record/recorder.hpp"
#include "tools/preload/run/run.hpp"

namespace warptune::record {
namespace {

namespace entry = hooks::entry;
using hooks::quietly;
using hooks::wrap_each;

constinit Recorder* recorder = nullptr;

// Null until the driver has started. Starting CUPTI can come back here.
Recorder* started_recorder() {
    static constinit thread_local bool is_starting = false;
    static std::once_flag once;
    if (!recorder || is_starting) return nullptr;
    std::call_once(once, [] {
        is_starting = true;
        quietly([] {
            recorder->start_clock([](const GpuWork& work, std::uint64_t start_ns, std::uint64_t time_ns) {
                recorder->add_record(work, start_ns, time_ns);
            });
        });
        is_starting = false;
    });
    return recorder;
}

// Passes the driver's result through.
template <class Work>
int on_success(int result, Work work) {
    if (result == cu::success && started_recorder()) quietly(work);
    return result;
}

template <const call::NodeSetter& set>
constexpr auto following_node = [](auto next, cu::GraphExec exec, cu::Node node, auto given, auto... rest) {
    return on_success(next(exec, node, given, rest...), [&] {
        recorder->change_graph(exec, [&](GraphCopy& graph) {
            graph.change_node(node, [&](cu::Node own) { return set(own, given); });
        });
    });
};

void watch_graph_changes() {
    wrap_each(
        [](auto next, cu::GraphExec exec, cu::Graph graph, auto... rest) {
            return on_success(next(exec, graph, rest...), [&] { recorder->set_graph(exec, graph); });
        },
        entry::cuGraphExecUpdate, entry::cuGraphExecUpdate_v2);
    entry::cuGraphExecKernelNodeSetParams.wrap(following_node<call::set_kernel_node>);
    entry::cuGraphExecKernelNodeSetParams_v2.wrap(following_node<call::set_kernel_node_v2>);
    entry::cuGraphExecMemcpyNodeSetParams.wrap(following_node<call::set_copy_node>);
    entry::cuGraphExecMemsetNodeSetParams.wrap(following_node<call::set_fill_node>);
    entry::cuGraphExecHostNodeSetParams.wrap(following_node<call::set_host_node>);
    entry::cuGraphExecEventRecordNodeSetEvent.wrap(following_node<call::set_record_node>);
    entry::cuGraphExecEventWaitNodeSetEvent.wrap(following_node<call::set_wait_node>);
    entry::cuGraphExecNodeSetParams.wrap(following_node<call::set_any_node>);
    entry::cuGraphNodeSetEnabled.wrap([](auto next, cu::GraphExec exec, cu::Node node, unsigned is_enabled) {
        return on_success(next(exec, node, is_enabled), [&] {
            recorder->change_graph(exec, [&](GraphCopy& graph) { graph.enable_node(node, is_enabled != 0); });
        });
    });
    wrap_each(
        [](auto next, cu::GraphExec exec, auto... rest) {
            return on_success(next(exec, rest...),
                              [&] { recorder->change_graph(exec, &GraphCopy::lose_track); });
        },
        entry::cuGraphExecChildGraphNodeSetParams, entry::cuGraphExecBatchMemOpNodeSetParams,
        entry::cuGraphExecExternalSemaphoresSignalNodeSetParams,
        entry::cuGraphExecExternalSemaphoresWaitNodeSetParams);
}

void watch_graphs() {
    wrap_each(
        [](auto next, cu::GraphExec* exec, cu::Graph graph, auto... rest) {
            return on_success(next(exec, graph, rest...), [&] { recorder->set_graph(*exec, graph); });
        },
        entry::cuGraphInstantiate, entry::cuGraphInstantiate_v2, entry::cuGraphInstantiateWithFlags,
        entry::cuGraphInstantiateWithParams, entry::cuGraphInstantiateWithParams_ptsz);
    entry::cuGraphExecDestroy.wrap([](auto next, cu::GraphExec exec) {
        if (started_recorder()) quietly([&] { recorder->set_graph(exec, nullptr); });
        return next(exec);
    });
    wrap_each(
        [](auto next, cu::GraphExec exec, cu::Stream stream) {
            const auto whole = [&] { return next(exec, stream); };
            return started_recorder() ? recorder->launch_graph(exec, next.stream(stream), whole) : whole();
        },
        entry::cuGraphLaunch, entry::cuGraphLaunch_ptsz);
    watch_graph_changes();
}

}  // namespace

void start() {
    const char* folder = secure_getenv(capture::folder_variable);
    if (!folder) return;
    capture::Request request = request_in(folder);
    if (request.purpose == capture::Purpose::time_host) return start_host_clock(folder);
    const hooks::NextLaunch below =
        hooks::wrap_launches([](hooks::NextLaunch next, const hooks::KernelLaunch& launch) {
            return started_recorder() ? recorder->launch(launch) : next(launch);
        });
    recorder = new Recorder(folder, std::move(request), below);
    entry::cuInit.wrap([](auto next, unsigned flags) { return on_success(next(flags), [] {}); });
    wrap_each(
        [](auto next, auto ended) {
            quietly([] { recorder->before_context_ends(); });
            return next(ended);
        },
        entry::cuCtxDestroy_v2, entry::cuDevicePrimaryCtxRelease, entry::cuDevicePrimaryCtxRelease_v2,
        entry::cuDevicePrimaryCtxReset, entry::cuDevicePrimaryCtxReset_v2);
    hooks::on_context_end([](cu::Context context) { recorder->after_context_ends(context); });
    watch_graphs();
    run::on_work([](const hooks::Kernel& original, const run::Work& work) {
        using Given = run::Work::Kind;
        const GpuWork::Kind kind = work.kind == Given::kernel ? GpuWork::Kind::kernel
                                   : work.kind == Given::set  ? GpuWork::Kind::set
                                                              : GpuWork::Kind::copy;
        quietly([&] {
            recorder->add_winners_work(
                original, {.kind = kind, .symbol = std::string(work.symbol), .size_bytes = work.size_bytes});
        });
    });
}

}  // namespace warptune::record
