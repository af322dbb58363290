// Work for the simulated device, as a stream or a graph holds it.
#pragma once

#include <cuda.h>

#include <array>
#include <functional>
#include <list>
#include <memory>
#include <vector>

namespace warptune::sim {

// CUDA_KERNEL_NODE_PARAMS, as it was before CUDA 12.
struct NodeLaunch {
    CUfunction function = nullptr;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    void** arguments = nullptr;
    void** extra = nullptr;
};

struct Node {
    struct Arguments {
        std::vector<std::byte> bytes;
        std::vector<void*> addresses;
    };

    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    std::function<void()> task;
    NodeLaunch launch;  // of a kernel, pointing into `arguments`
    std::shared_ptr<Arguments> arguments;
    void* library_kernel = nullptr;  // the CUkernel, if it was launched by one

    std::vector<Node*> dependencies;
    const Node* origin = nullptr;  // that it was cloned or instantiated from
};

struct Graph {
    std::list<Node> nodes;
};

}  // namespace warptune::sim
