#include "tools/preload/record/graph_copy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/driver.hpp"
#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/record/driver_calls.hpp"

namespace warptune::record {
namespace {

enum NodeType { kernel_type = 0, child_graph_type = 4, empty_type = 5 };

int type_of(cu::Node node) {
    int type = 0;
    check_cuda(call::node_type(node, &type), "cuGraphNodeGetType");
    return type;
}

std::vector<cu::Node> nodes_of(cu::Graph graph) {
    std::size_t count = 0;
    check_cuda(call::graph_nodes(graph, nullptr, &count), "cuGraphGetNodes");
    std::vector<cu::Node> nodes(count);
    if (count > 0) check_cuda(call::graph_nodes(graph, nodes.data(), &count), "cuGraphGetNodes");
    return nodes;
}

std::multimap<cu::Node, cu::Node> edges_of(cu::Graph graph) {
    // The older call refuses a graph whose edges have kinds.
    const auto ask = [&](cu::Node* from, cu::Node* to, std::uint64_t* kinds, std::size_t* count) {
        const int result = call::graph_edges_v2(graph, from, to, kinds, count);
        check_cuda(result == cu::not_found ? call::graph_edges(graph, from, to, count) : result,
                   "cuGraphGetEdges");
    };
    std::size_t count = 0;
    ask(nullptr, nullptr, nullptr, &count);
    std::vector<cu::Node> from(count);
    std::vector<cu::Node> to(count);
    std::vector<std::uint64_t> kinds(count);
    if (count > 0) ask(from.data(), to.data(), kinds.data(), &count);
    std::multimap<cu::Node, cu::Node> edges;
    for (std::size_t k = 0; k < count; k++) edges.emplace(from[k], to[k]);
    return edges;
}

std::vector<cu::Node> nodes_in_order(cu::Graph graph) {
    const std::multimap<cu::Node, cu::Node> edges = edges_of(graph);
    std::map<cu::Node, std::size_t> waits_for;
    for (const auto& [from, to] : edges) waits_for[to]++;
    std::vector<cu::Node> order = nodes_of(graph);
    std::erase_if(order, [&](cu::Node node) { return waits_for.contains(node); });
    for (std::size_t k = 0; k < order.size(); k++)
        for (auto [edge, end] = edges.equal_range(order[k]); edge != end; ++edge)
            if (--waits_for[edge->second] == 0) order.push_back(edge->second);
    return order;
}

}  // namespace

void GraphCopy::Step::read_launch() {
    launch = {};
    if (type_of(node) != kernel_type) return;
    cu::KernelNode given;
    const int result = call::kernel_node_v2(node, &given);
    if ((result == cu::not_found ? call::kernel_node(node, &given) : result) != cu::success) return;
    launch = hooks::launch_of(given);
    cu::LaunchAttribute cooperation;
    call::kernel_node_attribute(node, cu::LaunchAttribute::cooperative, cooperation.value.data());
    launch.is_cooperative = cooperation.value[0] != 0;
    cluster = {.id = cu::LaunchAttribute::cluster_size};
    call::kernel_node_attribute(node, cluster.id, cluster.value.data());
    if (cluster.value[0] * cluster.value[1] * cluster.value[2] > 1) launch.attributes = {&cluster, 1};
}

void GraphCopy::Step::instantiate_alone() {
    cu::Graph raw = nullptr;
    check_cuda(call::clone_graph(&raw, graph), "cuGraphClone");
    const std::unique_ptr<CUgraph_st, void (*)(cu::Graph)> part(
        raw, [](cu::Graph one) { call::destroy_graph(one); });
    cu::Node kept = nullptr;
    check_cuda(call::node_in_clone(&kept, node, raw), "cuGraphNodeFindInClone");
    for (cu::Node other : nodes_of(raw))
        if (other != kept) check_cuda(call::destroy_node(other), "cuGraphDestroyNode");
    int result = hooks::entry::cuGraphInstantiateWithFlags.direct(&alone, raw, 0);
    if (result == cu::not_found)
        result = hooks::entry::cuGraphInstantiate.direct(&alone, raw, nullptr, nullptr, 0);
    check_cuda(result, "cuGraphInstantiate");
}

void GraphCopy::Step::forget_instance() {
    if (alone) hooks::entry::cuGraphExecDestroy.direct(std::exchange(alone, nullptr));
}

GraphCopy::GraphCopy(cu::Graph graph) : context_(hooks::current_context()) {
    const bool is_copied = call::clone_graph(&copy_, graph) == cu::success;
    if (!is_copied) copy_ = nullptr;
    try {
        add_steps(is_copied ? copy_ : graph);
        if (!is_copied)
            obstruct("the driver cannot copy it, as with nodes that allocate, free or are conditional");
    } catch (const CudaError& error) {
        obstruct(error.what());
    }
}

GraphCopy::~GraphCopy() {
    for (Step& step : steps_) step.forget_instance();
    if (copy_) call::destroy_graph(copy_);
}

void GraphCopy::add_steps(cu::Graph graph) {
    for (cu::Node node : nodes_in_order(graph)) {
        const int type = type_of(node);
        if (type == child_graph_type) {
            cu::Graph child = nullptr;
            check_cuda(call::child_graph(node, &child), "cuGraphChildGraphNodeGetGraph");
            add_steps(child);
        } else if (type != empty_type) {
            steps_.push_back({.graph = graph, .node = node});
            steps_.back().read_launch();
        }
    }
}

void GraphCopy::obstruct(std::string_view why) {
    if (obstacle_.empty())
        obstacle_ = fmt::format("it is launched in a graph that cannot be run node by node: {}", why);
    for (Step& step : steps_) step.launch.arguments = step.launch.extra = nullptr;
}

void GraphCopy::lose_track() {
    obstruct("the program changes it after instantiating it, in a way that is not followed");
}

void GraphCopy::abandon(cu::Context ended) {
    if (ended != context_) return;
    steps_.clear();
    copy_ = nullptr;
    obstruct("its context has ended");
}

std::vector<const hooks::KernelLaunch*> GraphCopy::launches() const {
    std::vector<const hooks::KernelLaunch*> launches;
    for (const Step& step : steps_)
        if (step.is_enabled && step.launch.kernel) launches.push_back(&step.launch);
    return launches;
}

GraphCopy::Step* GraphCopy::step_of(cu::Node original) {
    cu::Node node = nullptr;
    if (!obstacle_.empty() || call::node_in_clone(&node, original, copy_) != cu::success) return nullptr;
    const auto step = std::ranges::find(steps_, node, &Step::node);
    return step == steps_.end() ? nullptr : &*step;
}

void GraphCopy::change_node(cu::Node original, const std::function<int(cu::Node)>& change) {
    Step* step = step_of(original);
    if (!step || change(step->node) != cu::success) return lose_track();
    step->forget_instance();
    step->read_launch();
}

void GraphCopy::enable_node(cu::Node original, bool is_enabled) {
    Step* step = step_of(original);
    if (!step) return lose_track();
    step->is_enabled = is_enabled;
}

std::optional<int> GraphCopy::run(cu::Stream stream,
                                  const std::function<int(const hooks::KernelLaunch&)>& launch) {
    if (!obstacle_.empty()) return std::nullopt;
    try {
        for (Step& step : steps_)
            if (!step.launch.kernel && !step.alone) step.instantiate_alone();
    } catch (const CudaError& error) {
        obstruct(error.what());
        return std::nullopt;
    }
    for (const Step& step : steps_) {
        if (!step.is_enabled) continue;
        hooks::KernelLaunch queued = step.launch;
        queued.stream = stream;
        const int result =
            queued.kernel ? launch(queued) : hooks::entry::cuGraphLaunch.direct(step.alone, stream);
        if (result != cu::success) return result;
    }
    return cu::success;
}

}  // namespace warptune::record
