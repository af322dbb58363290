// The part of the runtime that captures, builds, updates and launches graphs.
#include "tests/capture/runtime.hpp"

using namespace warptune::testing;

namespace {

CUresult to_driver(const cudaKernelNodeParams& given, CUDA_KERNEL_NODE_PARAMS& launch) {
    launch = {nullptr,          given.gridDim.x,  given.gridDim.y,      given.gridDim.z,    given.blockDim.x,
              given.blockDim.y, given.blockDim.z, given.sharedMemBytes, given.kernelParams, given.extra};
    return find_kernel(given.func, &launch.func);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    start_runtime();
    return noted(WARPTUNE_DRIVER(cuStreamBeginCapture)(stream, static_cast<CUstreamCaptureMode>(mode)));
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
    return noted(WARPTUNE_DRIVER(cuStreamEndCapture)(stream, graph));
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
    start_runtime();
    return noted(cuGraphCreate(graph, flags));
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return noted(cuGraphDestroy(graph));
}
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
    return noted(cuGraphGetNodes(graph, nodes, count));
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* given) {
    CUDA_KERNEL_NODE_PARAMS launch;
    if (const CUresult result = to_driver(*given, launch)) return noted(result);
    return noted(cuGraphAddKernelNode(node, graph, after, count, &launch));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long flags) {
    return noted(WARPTUNE_DRIVER(cuGraphInstantiateWithFlags)(exec, graph, flags));
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* given) {
    CUDA_KERNEL_NODE_PARAMS launch;
    if (const CUresult result = to_driver(*given, launch)) return noted(result);
    launch.ctx = reinterpret_cast<CUcontext>(&launch);  // which the driver ignores beside a function
    return noted(WARPTUNE_DRIVER(cuGraphExecKernelNodeSetParams)(exec, node, &launch));
}
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
    return noted(WARPTUNE_DRIVER(cuGraphExecUpdate)(exec, graph,
                                                    reinterpret_cast<CUgraphExecUpdateResultInfo*>(outcome)));
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
    return noted(WARPTUNE_DRIVER(cuGraphLaunch)(exec, stream));
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
    return noted(WARPTUNE_DRIVER(cuGraphExecDestroy)(exec));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
