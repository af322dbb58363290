#include "tools/preload/graph_verifier.hpp"

#include <algorithm>
#include <map>

#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/record/graph_copy.hpp"
#include "tools/preload/run/graph_nodes.hpp"
#include "tools/preload/run/graphs.hpp"
#include "tools/preload/run/options.hpp"

namespace warptune::graph_verifier {
namespace {

namespace entry = hooks::entry;
using hooks::on_success;
using hooks::quietly;
using hooks::wrap_each;

class Verifier {
public:
    explicit Verifier(hooks::NextLaunch below) : below_(below) {}

    void add(cu::GraphExec exec, cu::Graph graph) {
        forget(exec);
        const library::BesideCapture beside;
        if (!run::has_tuned_kernel(graph)) return;
        cu::Context context = hooks::current_context();
        const auto is_elsewhere = [&](const cu::KernelNode& node) {
            return node.context && node.context != context;
        };
        if (std::ranges::any_of(run::kernels_in(graph), is_elsewhere))
            return say_unverified("it is launched in a graph of several contexts");
        const std::lock_guard lock(mutex_);
        graphs_.try_emplace(exec, graph, context);
    }

    void forget(cu::GraphExec exec) {
        const std::lock_guard lock(mutex_);
        graphs_.erase(exec);
    }

    void lose_track(cu::GraphExec exec) {
        const std::lock_guard lock(mutex_);
        if (const auto known = graphs_.find(exec); known != graphs_.end()) known->second.copy.lose_track();
    }

    // Nothing once its first launches have been made.
    void replace(cu::GraphExec exec, cu::Graph graph) {
        const std::lock_guard lock(mutex_);
        const auto known = graphs_.find(exec);
        if (known == graphs_.end()) return;
        const int launches = known->second.launches;
        add(exec, graph);
        if (const auto added = graphs_.find(exec); added != graphs_.end()) added->second.launches = launches;
    }

    void abandon(cu::Context ended) {
        const std::lock_guard lock(mutex_);
        for (auto& [exec, graph] : graphs_) graph.copy.abandon(ended);
    }

    // Sets `result` if it has queued the graph's work.
    void launch(cu::GraphExec exec, cu::Stream stream, std::optional<int>& result) {
        const std::lock_guard lock(mutex_);
        const auto known = graphs_.find(exec);
        if (known == graphs_.end() || hooks::is_being_captured(stream)) return;
        Graph& graph = known->second;
        if (graph.context != hooks::current_context()) return;
        const library::BesideCapture beside;
        result = graph.copy.run(stream, below_);
        if (!result && graph.launches == 0) say_unverified(graph.copy.obstacle());
        if (!result || ++graph.launches == run::verified_launches) graphs_.erase(known);
    }

private:
    struct Graph {
        Graph(cu::Graph graph, cu::Context owner) : copy(graph), context(owner) {}

        record::GraphCopy copy;
        cu::Context context;
        int launches = 0;
    };

    static void say_unverified(const std::string& why) {
        run::say("a kernel cannot be verified, and runs as built, since " + why);
    }

    const hooks::NextLaunch below_;
    std::recursive_mutex mutex_;
    std::map<cu::GraphExec, Graph> graphs_;  // that have launches left to verify
};

constinit Verifier* verifier = nullptr;

}  // namespace

void start() {
    if (run::options().is_off || !run::options().verify) return;
    verifier = new Verifier(hooks::wrap_launches(
        [](hooks::NextLaunch next, const hooks::KernelLaunch& launch) { return next(launch); }));
    hooks::on_context_end([](cu::Context context) { verifier->abandon(context); });
    wrap_each(
        [](auto next, cu::GraphExec* exec, cu::Graph graph, auto... rest) {
            return on_success(next(exec, graph, rest...), [&] { verifier->add(*exec, graph); });
        },
        entry::cuGraphInstantiate, entry::cuGraphInstantiate_v2, entry::cuGraphInstantiateWithFlags,
        entry::cuGraphInstantiateWithParams, entry::cuGraphInstantiateWithParams_ptsz);
    wrap_each(
        [](auto next, cu::GraphExec exec, cu::Graph graph, auto... rest) {
            return on_success(next(exec, graph, rest...), [&] { verifier->replace(exec, graph); });
        },
        entry::cuGraphExecUpdate, entry::cuGraphExecUpdate_v2);
    wrap_each(
        [](auto next, cu::GraphExec exec, auto... rest) {
            return on_success(next(exec, rest...), [&] { verifier->lose_track(exec); });
        },
        entry::cuGraphExecKernelNodeSetParams, entry::cuGraphExecKernelNodeSetParams_v2,
        entry::cuGraphExecMemcpyNodeSetParams, entry::cuGraphExecMemsetNodeSetParams,
        entry::cuGraphExecHostNodeSetParams, entry::cuGraphExecEventRecordNodeSetEvent,
        entry::cuGraphExecEventWaitNodeSetEvent, entry::cuGraphExecNodeSetParams,
        entry::cuGraphNodeSetEnabled, entry::cuGraphExecChildGraphNodeSetParams,
        entry::cuGraphExecBatchMemOpNodeSetParams, entry::cuGraphExecExternalSemaphoresSignalNodeSetParams,
        entry::cuGraphExecExternalSemaphoresWaitNodeSetParams);
    entry::cuGraphExecDestroy.wrap([](auto next, cu::GraphExec exec) {
        quietly([&] { verifier->forget(exec); });
        return next(exec);
    });
    wrap_each(
        [](auto next, cu::GraphExec exec, cu::Stream stream) {
            std::optional<int> result;
            quietly([&] { verifier->launch(exec, next.stream(stream), result); });
            return result ? *result : next(exec, stream);
        },
        entry::cuGraphLaunch, entry::cuGraphLaunch_ptsz);
}

}  // namespace warptune::graph_verifier
