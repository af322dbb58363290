// The driver's types that launches and graphs use. Older toolkits' headers lack them, and a program may be
// newer than the toolkit that this library was built with.
#pragma once

#include "core/driver_types.hpp"

struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUlib_st;

namespace warptune::cu {

using Graph = CUgraph_st*;
using GraphExec = CUgraphExec_st*;
using Library = CUlib_st*;
using Node = CUgraphNode_st*;

// CUlaunchAttribute.
struct LaunchAttribute {
    enum Id : std::int32_t {
        ignored = 0,
        access_policy_window = 1,
        cooperative = 2,
        cluster_size = 4,
        overlaps_previous = 6,
        priority = 8,
        memory_domain_map = 9,
        memory_domain = 10,
        device_updatable = 13,
        shared_carveout = 14,
    };

    Id id = ignored;
    alignas(8) std::array<std::uint32_t, 16> value{};
};

// CUlaunchConfig.
struct LaunchConfig {
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    Stream stream = nullptr;
    const LaunchAttribute* attributes = nullptr;
    unsigned attribute_count = 0;
};

// CUDA_KERNEL_NODE_PARAMS, before CUDA 12 and since.
struct KernelNodeV1 {
    Function function = nullptr;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    void** arguments = nullptr;
    void** extra = nullptr;
};
struct KernelNode : KernelNodeV1 {
    Kernel kernel = nullptr;  // counts only where there is no function
    Context context = nullptr;
};

}  // namespace warptune::cu
