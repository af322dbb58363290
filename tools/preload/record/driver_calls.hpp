// The driver's functions that only the recorder calls. One that the driver lacks gives cu::not_found.
#pragma once

#include "tools/preload/hooks/abi.hpp"
#include "tools/preload/hooks/chain.hpp"

namespace warptune::record::call {

template <class... Parameters>
using Function = hooks::Chain<int(Parameters...)>;

inline constinit Function<cu::Function, std::size_t, std::size_t*, std::size_t*> parameter_info{
    "cuFuncGetParamInfo", 0};
inline constinit Function<cu::Event> wait_for_event{"cuEventSynchronize", 0};

inline constinit Function<void*, cu::Texture> texture_resource{"cuTexObjectGetResourceDesc", 0};
inline constinit Function<void*, cu::Texture> texture_sampling{"cuTexObjectGetTextureDesc", 0};
inline constinit Function<void*, cu::Texture> texture_view{"cuTexObjectGetResourceViewDesc", 0};
inline constinit Function<void*, cu::Texture> surface_resource{"cuSurfObjectGetResourceDesc", 0};
inline constinit Function<void*, std::uint64_t> array_shape{"cuArray3DGetDescriptor_v2", 0};
inline constinit Function<const void*> copy_3d{"cuMemcpy3D_v2", 0};

inline constinit Function<cu::Graph*, cu::Graph> clone_graph{"cuGraphClone", 0};
inline constinit Function<cu::Graph> destroy_graph{"cuGraphDestroy", 0};
inline constinit Function<cu::Graph, cu::Node*, std::size_t*> graph_nodes{"cuGraphGetNodes", 0};
inline constinit Function<cu::Graph, cu::Node*, cu::Node*, std::size_t*> graph_edges{"cuGraphGetEdges", 0};
inline constinit Function<cu::Graph, cu::Node*, cu::Node*, std::uint64_t*, std::size_t*> graph_edges_v2{
    "cuGraphGetEdges_v2", 0};
inline constinit Function<cu::Node*, cu::Node, cu::Graph> node_in_clone{"cuGraphNodeFindInClone", 0};
inline constinit Function<cu::Node> destroy_node{"cuGraphDestroyNode", 0};
inline constinit Function<cu::Node, int*> node_type{"cuGraphNodeGetType", 0};
inline constinit Function<cu::Node, cu::Graph*> child_graph{"cuGraphChildGraphNodeGetGraph", 0};
inline constinit Function<cu::Node, cu::KernelNodeV1*> kernel_node{"cuGraphKernelNodeGetParams", 0};
inline constinit Function<cu::Node, cu::KernelNode*> kernel_node_v2{"cuGraphKernelNodeGetParams_v2", 0};
inline constinit Function<cu::Node, int, void*> kernel_node_attribute{"cuGraphKernelNodeGetAttribute", 0};

using NodeSetter = Function<cu::Node, const void*>;
inline constinit NodeSetter set_kernel_node{"cuGraphKernelNodeSetParams", 0};
inline constinit NodeSetter set_kernel_node_v2{"cuGraphKernelNodeSetParams_v2", 0};
inline constinit NodeSetter set_copy_node{"cuGraphMemcpyNodeSetParams", 0};
inline constinit NodeSetter set_fill_node{"cuGraphMemsetNodeSetParams", 0};
inline constinit NodeSetter set_host_node{"cuGraphHostNodeSetParams", 0};
inline constinit NodeSetter set_record_node{"cuGraphEventRecordNodeSetEvent", 0};
inline constinit NodeSetter set_wait_node{"cuGraphEventWaitNodeSetEvent", 0};
inline constinit NodeSetter set_any_node{"cuGraphNodeSetParams", 0};

}  // namespace warptune::record::call
