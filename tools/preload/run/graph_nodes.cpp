#include "tools/preload/run/graph_nodes.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace warptune::run {
namespace {

// CUDA_MEMCPY3D, for one row of device memory.
struct RowCopy {
    struct Side {
        std::array<std::size_t, 4> corner{};
        std::int32_t memory_type = 2;
        const void* host = nullptr;
        cu::Address device = 0;
        std::array<std::size_t, 4> unused{};
    };

    Side from, to;
    std::size_t size_bytes = 0;
    std::size_t height = 1;
    std::size_t depth = 1;
};
static_assert(sizeof(RowCopy) == 200);

// Under their first names, which every driver keeps.
struct GraphApi {
    const SharedLibrary& library = cuda().library;
    EntryPoint<int(cu::Graph, cu::Node*, std::size_t*)> nodes{library, "cuGraphGetNodes", true};
    EntryPoint<int(cu::Node, cu::Node*, std::size_t*)> dependencies{library, "cuGraphNodeGetDependencies",
                                                                    true};
    EntryPoint<int(cu::Node, NodeType*)> type{library, "cuGraphNodeGetType", true};
    EntryPoint<int(cu::Node, cu::Graph*)> child{library, "cuGraphChildGraphNodeGetGraph", true};
    EntryPoint<int(cu::Node, cu::KernelNodeV1*)> kernel{library, "cuGraphKernelNodeGetParams", true};
    EntryPoint<int(cu::Node, cu::KernelNode*)> kernel_v2{library, "cuGraphKernelNodeGetParams_v2", false};
    EntryPoint<int(cu::Node, int, void*)> attribute{library, "cuGraphKernelNodeGetAttribute", false};
    EntryPoint<int(cu::Node, const cu::KernelNodeV1*)> set_kernel{library, "cuGraphKernelNodeSetParams",
                                                                  true};
    EntryPoint<int(cu::GraphExec, cu::Node, const cu::KernelNodeV1*)> set_exec_kernel{
        library, "cuGraphExecKernelNodeSetParams", true};
    EntryPoint<int(cu::GraphExec, cu::Node, cu::Graph)> set_exec_child{
        library, "cuGraphExecChildGraphNodeSetParams", false};
    EntryPoint<int(cu::Graph*, cu::Graph)> clone{library, "cuGraphClone", true};
    EntryPoint<int(cu::Graph)> destroy{library, "cuGraphDestroy", true};
    EntryPoint<int(cu::Node*, cu::Graph, const cu::Node*, std::size_t, const RowCopy*, cu::Context)> add_copy{
        library, "cuGraphAddMemcpyNode", true};
    EntryPoint<int(cu::Graph, const cu::Node*, const cu::Node*, std::size_t)> add_edges{
        library, "cuGraphAddDependencies", true};
    EntryPoint<int(cu::Node)> destroy_node{library, "cuGraphDestroyNode", true};
};

const GraphApi& graph_api() {
    static const GraphApi api;
    return api;
}

std::vector<cu::Node> listed(const auto& list, auto owner) {
    std::size_t count = 0;
    list(owner, nullptr, &count);
    std::vector<cu::Node> nodes(count);
    if (count > 0) list(owner, nodes.data(), &count);
    return nodes;
}

}  // namespace

cu::KernelNodeV1 as_node(const library::ReadyLaunch& launch) {
    return hooks::node_of(launch.function, launch.geometry, launch.arguments.data());
}

std::vector<cu::Node> nodes_in_order(cu::Graph graph) {
    std::vector<cu::Node> waiting = listed(graph_api().nodes, graph);
    std::unordered_map<cu::Node, std::vector<cu::Node>> dependencies;
    std::unordered_set<cu::Node> needed;
    for (cu::Node node : waiting)
        for (cu::Node earlier : dependencies[node] = listed(graph_api().dependencies, node))
            needed.insert(earlier);
    std::erase_if(waiting, [&](cu::Node node) { return needed.contains(node); });
    std::vector<cu::Node> ordered;
    while (!waiting.empty()) {
        const auto unseen = dependencies.extract(waiting.back());
        waiting.pop_back();
        if (!unseen) continue;
        ordered.push_back(unseen.key());
        waiting.insert(waiting.end(), unseen.mapped().begin(), unseen.mapped().end());
    }
    return ordered;
}

NodeType type_of(cu::Node node) {
    NodeType type{};
    graph_api().type(node, &type);
    return type;
}

cu::Graph child_of(cu::Node node) {
    cu::Graph child = nullptr;
    graph_api().child(node, &child);
    return child;
}

cu::KernelNode kernel_in(cu::Node node) {
    cu::KernelNode kernel;
    if (graph_api().kernel_v2)
        graph_api().kernel_v2(node, &kernel);
    else
        graph_api().kernel(node, &kernel);
    return kernel;
}

std::vector<cu::KernelNode> kernels_in(cu::Graph graph) {
    std::vector<cu::KernelNode> kernels;
    for (cu::Node node : listed(graph_api().nodes, graph)) {
        const NodeType type = type_of(node);
        if (type == NodeType::kernel) kernels.push_back(kernel_in(node));
        if (type == NodeType::child_graph)
            std::ranges::copy(kernels_in(child_of(node)), std::back_inserter(kernels));
    }
    return kernels;
}

// A driver that does not know an attribute has no node with it.
std::vector<cu::LaunchAttribute> attributes_of(cu::Node node) {
    using Attribute = cu::LaunchAttribute;
    std::vector<Attribute> attributes{
        {Attribute::cooperative}, {Attribute::cluster_size}, {Attribute::device_updatable}};
    for (Attribute& attribute : attributes)
        if (graph_api().attribute)
            graph_api().attribute.unchecked(node, attribute.id, attribute.value.data());
    return attributes;
}

void set_kernel(cu::Node node, const library::ReadyLaunch& launch) {
    const cu::KernelNodeV1 kernel = as_node(launch);
    graph_api().set_kernel(node, &kernel);
}

void set_kernel(cu::GraphExec exec, cu::Node node, const library::ReadyLaunch& launch) {
    const cu::KernelNodeV1 kernel = as_node(launch);
    graph_api().set_exec_kernel(exec, node, &kernel);
}

void set_child(cu::GraphExec exec, cu::Node node, cu::Graph child) {
    if (!graph_api().set_exec_child) throw CudaError(cu::not_found, graph_api().set_exec_child.name);
    graph_api().set_exec_child(exec, node, child);
}

cu::Node add_copy(cu::Graph graph, std::span<const cu::Node> earlier, cu::Address to, cu::Address from,
                  std::size_t size_bytes, cu::Context context) {
    const RowCopy copy{{.device = from}, {.device = to}, size_bytes};
    cu::Node added = nullptr;
    graph_api().add_copy(&added, graph, earlier.data(), earlier.size(), &copy, context);
    return added;
}

GraphClone::GraphClone(cu::Graph original) {
    graph_api().clone(&graph_, original);
}

GraphClone::~GraphClone() {  // NOLINT(bugprone-exception-escape): the constructor has opened the API
    graph_api().destroy.unchecked(graph_);
}

void AddedCopies::add(cu::Graph graph, cu::Node node, const std::vector<VariablePair>& variables,
                      cu::Context context) {
    const std::vector<cu::Node> earlier = listed(graph_api().dependencies, node);
    added_.reserve(added_.size() + variables.size());
    for (const VariablePair& pair : variables) {
        cu::Node added = add_copy(graph, earlier, pair.copy, pair.original, pair.size_bytes, context);
        added_.push_back(added);
        graph_api().add_edges(graph, &added, &node, 1);
    }
}

bool AddedCopies::has(cu::Node node) const {
    return std::ranges::count(added_, node) > 0;
}

void AddedCopies::remove() {
    for (cu::Node node : added_) graph_api().destroy_node.unchecked(node);
    added_.clear();
}

}  // namespace warptune::run
