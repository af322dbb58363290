// A copy of a graph that the program has instantiated: its kernels' launches, and a way to run it node by
// node.
#pragma once

#include <deque>
#include <functional>

#include "tools/preload/hooks/launches.hpp"

namespace warptune::record {

class GraphCopy {
public:
    explicit GraphCopy(cu::Graph graph);
    GraphCopy(const GraphCopy&) = delete;
    GraphCopy& operator=(const GraphCopy&) = delete;
    ~GraphCopy();

    // In an order that the edges allow, with no stream. Where there is an obstacle they have no arguments.
    std::vector<const hooks::KernelLaunch*> launches() const;
    // Why it cannot be run node by node. Empty if it can.
    const std::string& obstacle() const { return obstacle_; }

    // These follow what the program does to its instance. `change` is given the copy's own node.
    void change_node(cu::Node original, const std::function<int(cu::Node)>& change);
    void enable_node(cu::Node original, bool is_enabled);
    void lose_track();
    // If it was made in that context, its handles mean nothing now.
    void abandon(cu::Context ended);

    // Queues each node in turn, and kernels through `launch`. Returns the driver's first error. Nothing if
    // there turns out to be an obstacle, and then no node is queued.
    std::optional<int> run(cu::Stream stream, const std::function<int(const hooks::KernelLaunch&)>& launch);

private:
    struct Step {
        cu::Graph graph = nullptr;  // the copy, or one that it embeds
        cu::Node node = nullptr;
        bool is_enabled = true;
        hooks::KernelLaunch launch;  // with no kernel, the node is run as a graph of its own
        cu::LaunchAttribute cluster;
        cu::GraphExec alone = nullptr;

        void read_launch();
        void instantiate_alone();
        void forget_instance();
    };

    void add_steps(cu::Graph graph);
    Step* step_of(cu::Node original);
    void obstruct(std::string_view why);

    cu::Context context_;
    cu::Graph copy_ = nullptr;
    std::deque<Step> steps_;
    std::string obstacle_;
};

}  // namespace warptune::record
