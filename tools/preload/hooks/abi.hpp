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

// CUDA_MEMCPY3D, for one row of device memory.
struct RowCopy {
    struct Side {
        std::array<std::size_t, 4> corner{};
        std::int32_t memory_type = 2;
        const void* host = nullptr;
        Address device = 0;
        std::array<std::size_t, 4> unused{};
    };

    Side from, to;
    std::size_t size_bytes = 0;
    std::size_t height = 1;
    std::size_t depth = 1;
};
static_assert(sizeof(RowCopy) == 200);

}  // namespace warptune::cu
