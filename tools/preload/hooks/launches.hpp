// The program's kernel launches in one form, whichever entry point they came by.
#pragma once

#include <span>

#include "core/arguments.hpp"
#include "tools/preload/hooks/entry_points.hpp"
#include "tools/preload/hooks/kernels.hpp"

namespace warptune::hooks {

struct KernelLaunch {
    const Kernel* kernel = nullptr;   // never null: launches of unknown kernels reach no layer
    cu::Function function = nullptr;  // as the program gave it, so perhaps a CUkernel
    Geometry geometry;
    cu::Stream stream = nullptr;  // null only for the legacy stream
    void** arguments = nullptr;
    void** extra = nullptr;
    std::span<const cu::LaunchAttribute> attributes;
    bool is_cooperative = false;  // by its entry point or by an attribute
};

using LaunchChain = Chain<int(const KernelLaunch&)>;
using NextLaunch = LaunchChain::Next;

// Only from start_clients. Returns what the layer will be given as `next`.
NextLaunch wrap_launches(LaunchChain::Layer layer);
std::size_t launch_layers();

// Hands it to the driver, past all the layers.
int submit(const KernelLaunch& launch);

// A kernel node of a graph as a launch, with no stream. Its kernel is null if that is unknown.
// The node's context should be current.
KernelLaunch launch_of(const cu::KernelNode& node);
cu::KernelNodeV1 node_of(cu::Function function, const Geometry& geometry, const void* const* arguments);

// Whether the stream is being captured into a graph. The driver is asked only while some stream is.
bool is_being_captured(cu::Stream stream);
bool any_stream_is_captured();

}  // namespace warptune::hooks
