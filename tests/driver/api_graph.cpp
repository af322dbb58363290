// The entry points for graphs of kernels, copies and sets.
#include <cstring>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

std::pair<Graph&, Node&> find_node(CUgraphNode handle) {
    for (Graph& graph : driver().graphs.all())
        for (Node& node : graph.nodes)
            if (reinterpret_cast<CUgraphNode>(&node) == handle) return {graph, node};
    throw Failure{CUDA_ERROR_INVALID_VALUE};
}

Node& made_from(const void* graph, CUgraphNode origin) {
    std::list<Node>& nodes = driver().graphs.at(graph).nodes;
    const auto found = std::ranges::find(nodes, &find_node(origin).second, &Node::origin);
    require(found != nodes.end());
    return *found;
}

template <class Handle>
void clone(Handle* handle, CUgraph original) {
    Graph& from = driver().graphs.at(original);
    driver().graphs.create(handle);
    std::map<const Node*, Node*> copies;
    for (const Node& node : from.nodes) {
        copies[&node] = &driver().graphs.all().back().nodes.emplace_back(node);
        copies[&node]->origin = &node;
    }
    for (const auto& [node, copy] : copies)
        for (Node*& earlier : copy->dependencies) earlier = copies.at(earlier);
}

void add_after_dependencies(Node* node, std::vector<Node*>& order) {
    if (std::ranges::count(order, node) > 0) return;
    for (Node* earlier : node->dependencies) add_after_dependencies(earlier, order);
    order.push_back(node);
}

std::vector<Node*> running_order(Graph& graph) {
    std::vector<Node*> order;
    for (Node& node : graph.nodes) add_after_dependencies(&node, order);
    return order;
}

void take_work(Node& node, Node from) {
    require(node.type == from.type);
    from.dependencies = node.dependencies;
    from.origin = node.origin;
    node = std::move(from);
}

void add_node(CUgraphNode* handle, CUgraph graph, const CUgraphNode* after, std::size_t count, Node node) {
    for (CUgraphNode earlier : std::span(after, count))
        node.dependencies.push_back(&find_node(earlier).second);
    give(handle,
         reinterpret_cast<CUgraphNode>(&driver().graphs.at(graph).nodes.emplace_back(std::move(node))));
}

void give_list(const std::vector<Node*>& nodes, CUgraphNode* handles, std::size_t* count) {
    require(count != nullptr);
    *count = handles ? std::min(*count, nodes.size()) : nodes.size();
    for (std::size_t k = 0; handles && k < *count; k++) handles[k] = reinterpret_cast<CUgraphNode>(nodes[k]);
}

// Every version of the struct begins so.
const NodeLaunch& launch_in(const void* parameters) {
    require(parameters != nullptr);
    return *static_cast<const NodeLaunch*>(parameters);
}

}  // namespace

WARPTUNE_ENTRY cuGraphCreate(CUgraph* graph, unsigned) {
    return enter(__func__, Needs::initialisation, [&] { driver().graphs.create(graph); });
}

WARPTUNE_ENTRY cuGraphDestroy(CUgraph graph) {
    return enter(__func__, Needs::initialisation, [&] { driver().graphs.destroy(graph); });
}

WARPTUNE_ENTRY cuGraphClone(CUgraph* graph, CUgraph original) {
    return enter(__func__, Needs::initialisation, [&] { clone(graph, original); });
}

WARPTUNE_ENTRY cuGraphNodeFindInClone(CUgraphNode* node, CUgraphNode original, CUgraph graph) {
    return enter(__func__, Needs::initialisation,
                 [&] { give(node, reinterpret_cast<CUgraphNode>(&made_from(graph, original))); });
}

WARPTUNE_ENTRY cuGraphGetNodes(CUgraph graph, CUgraphNode* handles, std::size_t* count) {
    return enter(__func__, Needs::initialisation, [&] {
        std::vector<Node*> nodes;
        for (Node& node : driver().graphs.at(graph).nodes) nodes.push_back(&node);
        give_list(nodes, handles, count);
    });
}

WARPTUNE_ENTRY cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, std::size_t* count) {
    return enter(__func__, Needs::initialisation, [&] {
        std::vector<Node*> earlier, later;
        for (Node& node : driver().graphs.at(graph).nodes) {
            earlier.insert(earlier.end(), node.dependencies.begin(), node.dependencies.end());
            later.resize(earlier.size(), &node);
        }
        give_list(earlier, from, count);
        give_list(later, to, count);
    });
}

WARPTUNE_ENTRY cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* handles, std::size_t* count) {
    return enter(__func__, Needs::initialisation,
                 [&] { give_list(find_node(node).second.dependencies, handles, count); });
}

WARPTUNE_ENTRY cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
    return enter(__func__, Needs::initialisation, [&] { give(type, find_node(node).second.type); });
}

// No node is one.
WARPTUNE_ENTRY cuGraphChildGraphNodeGetGraph(CUgraphNode, CUgraph*) {
    return CUDA_ERROR_INVALID_VALUE;
}

WARPTUNE_ENTRY cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                    std::size_t count, const CUDA_KERNEL_NODE_PARAMS* launch) {
    return enter(__func__, Needs::context,
                 [&] { add_node(node, graph, after, count, kernel_node(launch_in(launch))); });
}

// Of one row, on the device.
WARPTUNE_ENTRY cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                    std::size_t count, const CUDA_MEMCPY3D* copy, CUcontext) {
    return enter(__func__, Needs::context, [&] {
        require(copy->srcMemoryType == CU_MEMORYTYPE_DEVICE && copy->dstMemoryType == CU_MEMORYTYPE_DEVICE &&
                    copy->Height == 1 && copy->Depth == 1,
                CUDA_ERROR_NOT_SUPPORTED);
        const auto task = [copy = *copy] {
            const auto bytes = [&](CUdeviceptr address) {
                return driver().memory.at(address, copy.WidthInBytes, CUDA_ERROR_ILLEGAL_ADDRESS);
            };
            std::memmove(bytes(copy.dstDevice), bytes(copy.srcDevice), copy.WidthInBytes);
        };
        add_node(node, graph, after, count, {CU_GRAPH_NODE_TYPE_MEMCPY, task});
    });
}

WARPTUNE_ENTRY cuGraphAddDependencies(CUgraph, const CUgraphNode* from, const CUgraphNode* to,
                                      std::size_t count) {
    return enter(__func__, Needs::initialisation, [&] {
        for (std::size_t k = 0; k < count; k++)
            find_node(to[k]).second.dependencies.push_back(&find_node(from[k]).second);
    });
}

WARPTUNE_ENTRY cuGraphDestroyNode(CUgraphNode handle) {
    return enter(__func__, Needs::initialisation, [&] {
        const std::pair<Graph&, Node&> found = find_node(handle);
        for (Node& later : found.first.nodes) std::erase(later.dependencies, &found.second);
        found.first.nodes.remove_if([gone = &found.second](const Node& node) { return &node == gone; });
    });
}

WARPTUNE_ENTRY cuGraphKernelNodeGetParams(CUgraphNode handle, void* launch) {
    return enter(__func__, Needs::initialisation, [&] {
        const Node& node = find_node(handle).second;
        require(node.type == CU_GRAPH_NODE_TYPE_KERNEL);
        give(static_cast<NodeLaunch*>(launch), node.launch);
    });
}

WARPTUNE_ENTRY cuGraphKernelNodeSetParams(CUgraphNode node, const void* launch) {
    return enter(__func__, Needs::context,
                 [&] { take_work(find_node(node).second, kernel_node(launch_in(launch))); });
}

WARPTUNE_ENTRY cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long) {
    return enter(__func__, Needs::context, [&] { clone(exec, graph); });
}

WARPTUNE_ENTRY cuGraphExecDestroy(CUgraphExec exec) {
    return enter(__func__, Needs::initialisation, [&] { driver().graphs.destroy(exec); });
}

WARPTUNE_ENTRY cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node, const void* launch) {
    return enter(__func__, Needs::context,
                 [&] { take_work(made_from(exec, node), kernel_node(launch_in(launch))); });
}

#if CUDA_VERSION >= 12000
WARPTUNE_ENTRY cuGraphKernelNodeGetParams_v2(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS* launch) {
    if (const CUresult result = cuGraphKernelNodeGetParams(handle, launch)) return result;
    return enter(__func__, Needs::initialisation, [&] {
        launch->kern = static_cast<CUkernel>(find_node(handle).second.library_kernel);
        launch->ctx = find_kernel(launch->func).module.context;
    });
}

WARPTUNE_ENTRY cuGraphExecUpdate_v2(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* outcome) {
    return enter(__func__, Needs::context, [&] {
        const std::vector<Node*> old = running_order(driver().graphs.at(exec));
        const std::vector<Node*> given = running_order(driver().graphs.at(graph));
        const bool is_alike = std::ranges::equal(old, given, [](const Node* a, const Node* b) {
            return a->type == b->type && a->dependencies.size() == b->dependencies.size();
        });
        give(outcome, CUgraphExecUpdateResultInfo{is_alike ? CU_GRAPH_EXEC_UPDATE_SUCCESS
                                                           : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED});
        require(is_alike, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
        for (std::size_t k = 0; k < old.size(); k++) take_work(*old[k], *given[k]);
    });
}
#endif

WARPTUNE_ENTRY cuGraphLaunch(CUgraphExec exec, CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        require(!driver().check_stream(stream).capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        for (const Node* node : running_order(driver().graphs.at(exec))) driver().queue.submit(node->task);
    });
}

}  // namespace warptune::sim
