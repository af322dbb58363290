// Reads a graph's nodes, and adds copies of variables to it for a while.
#pragma once

#include "tools/preload/run/placed_winner.hpp"

namespace warptune::run {

enum class NodeType { kernel = 0, child_graph = 4, allocation = 10, release = 11 };

cu::KernelNodeV1 as_node(const library::ReadyLaunch& launch);

// These throw CudaError, as they do for a graph with edges of a kind that lets kernels overlap.

// In the order in which the driver pairs two graphs' nodes for an update: from each last node, back along its
// dependencies.
std::vector<cu::Node> nodes_in_order(cu::Graph graph);
NodeType type_of(cu::Node node);
cu::Graph child_of(cu::Node node);

cu::KernelNode kernel_in(cu::Node node);
// With those of its child graphs, in any order.
std::vector<cu::KernelNode> kernels_in(cu::Graph graph);
// Those that decide whether another kernel may take its place.
std::vector<cu::LaunchAttribute> attributes_of(cu::Node node);
void set_kernel(cu::Node node, const library::ReadyLaunch& launch);
void set_kernel(cu::GraphExec exec, cu::Node node, const library::ReadyLaunch& launch);
void set_child(cu::GraphExec exec, cu::Node node, cu::Graph child);
cu::Node add_copy(cu::Graph graph, std::span<const cu::Node> earlier, cu::Address to, cu::Address from,
                  std::size_t size_bytes, cu::Context context);

class GraphClone {
public:
    explicit GraphClone(cu::Graph original);
    GraphClone(const GraphClone&) = delete;
    GraphClone& operator=(const GraphClone&) = delete;
    ~GraphClone();

    cu::Graph graph() const { return graph_; }

private:
    cu::Graph graph_ = nullptr;
};

// The graph is as it was once this has gone.
class AddedCopies {
public:
    AddedCopies() = default;
    AddedCopies(const AddedCopies&) = delete;
    AddedCopies& operator=(const AddedCopies&) = delete;
    ~AddedCopies() { remove(); }

    // After all that the node depends on, and before the node.
    void add(cu::Graph graph, cu::Node node, const std::vector<VariablePair>& variables, cu::Context context);
    bool has(cu::Node node) const;
    bool is_empty() const { return added_.empty(); }
    void remove();

private:
    std::vector<cu::Node> added_;
};

}  // namespace warptune::run
