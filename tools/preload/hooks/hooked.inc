// The driver's functions that can be wrapped: the exported symbol, the version in its PFN_ type of
// cudaTypedefs.h, its parameters with int for each enum, and their names. Whoever includes this defines the
// macro.

WARPTUNE_HOOKED(cuGetProcAddress, 11030, (const char* name, void** address, int version, std::uint64_t flags),
                (name, address, version, flags))
WARPTUNE_HOOKED(cuGetProcAddress_v2, 12000,
                (const char* name, void** address, int version, std::uint64_t flags, int* status),
                (name, address, version, flags, status))

WARPTUNE_HOOKED(cuCtxDestroy_v2, 4000, (cu::Context context), (context))
WARPTUNE_HOOKED(cuDevicePrimaryCtxRelease, 7000, (int device), (device))
WARPTUNE_HOOKED(cuDevicePrimaryCtxRelease_v2, 11000, (int device), (device))
WARPTUNE_HOOKED(cuDevicePrimaryCtxReset, 7000, (int device), (device))
WARPTUNE_HOOKED(cuDevicePrimaryCtxReset_v2, 11000, (int device), (device))

WARPTUNE_HOOKED(cuModuleLoad, 2000, (cu::Module * module, const char* file), (module, file))
WARPTUNE_HOOKED(cuModuleLoadData, 2000, (cu::Module * module, const void* image), (module, image))
WARPTUNE_HOOKED(cuModuleLoadDataEx, 2010,
                (cu::Module * module, const void* image, unsigned count, int* options, void** values),
                (module, image, count, options, values))
WARPTUNE_HOOKED(cuModuleLoadFatBinary, 2000, (cu::Module * module, const void* image), (module, image))
WARPTUNE_HOOKED(cuModuleUnload, 2000, (cu::Module module), (module))
WARPTUNE_HOOKED(cuModuleGetFunction, 2000, (cu::Function * function, cu::Module module, const char* name),
                (function, module, name))
WARPTUNE_HOOKED(cuLibraryLoadData, 12000,
                (cu::Library * library, const void* image, int* options, void** values, unsigned count,
                 int* more_options, void** more_values, unsigned more_count),
                (library, image, options, values, count, more_options, more_values, more_count))
WARPTUNE_HOOKED(cuLibraryLoadFromFile, 12000,
                (cu::Library * library, const char* file, int* options, void** values, unsigned count,
                 int* more_options, void** more_values, unsigned more_count),
                (library, file, options, values, count, more_options, more_values, more_count))
WARPTUNE_HOOKED(cuLibraryUnload, 12000, (cu::Library library), (library))
WARPTUNE_HOOKED(cuLibraryGetKernel, 12000, (cu::Kernel * kernel, cu::Library library, const char* name),
                (kernel, library, name))
WARPTUNE_HOOKED(cuLibraryGetModule, 12000, (cu::Module * module, cu::Library library), (module, library))
WARPTUNE_HOOKED(cuKernelGetFunction, 12000, (cu::Function * function, cu::Kernel kernel), (function, kernel))
WARPTUNE_HOOKED(cuFuncSetAttribute, 9000, (cu::Function function, int which, int value),
                (function, which, value))
WARPTUNE_HOOKED(cuKernelSetAttribute, 12000, (int which, int value, cu::Kernel kernel, int device),
                (which, value, kernel, device))

WARPTUNE_HOOKED(cuLaunchKernel, 4000,
                (cu::Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                 unsigned bz, unsigned shared_bytes, cu::Stream stream, void** arguments, void** extra),
                (function, gx, gy, gz, bx, by, bz, shared_bytes, stream, arguments, extra))
WARPTUNE_HOOKED(cuLaunchKernel_ptsz, 7000,
                (cu::Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                 unsigned bz, unsigned shared_bytes, cu::Stream stream, void** arguments, void** extra),
                (function, gx, gy, gz, bx, by, bz, shared_bytes, stream, arguments, extra))
WARPTUNE_HOOKED(cuLaunchCooperativeKernel, 9000,
                (cu::Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                 unsigned bz, unsigned shared_bytes, cu::Stream stream, void** arguments),
                (function, gx, gy, gz, bx, by, bz, shared_bytes, stream, arguments))
WARPTUNE_HOOKED(cuLaunchCooperativeKernel_ptsz, 9000,
                (cu::Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                 unsigned bz, unsigned shared_bytes, cu::Stream stream, void** arguments),
                (function, gx, gy, gz, bx, by, bz, shared_bytes, stream, arguments))
WARPTUNE_HOOKED(cuLaunchKernelEx, 11060,
                (const cu::LaunchConfig* config, cu::Function function, void** arguments, void** extra),
                (config, function, arguments, extra))
WARPTUNE_HOOKED(cuLaunchKernelEx_ptsz, 11060,
                (const cu::LaunchConfig* config, cu::Function function, void** arguments, void** extra),
                (config, function, arguments, extra))

WARPTUNE_HOOKED(cuMemAlloc_v2, 3020, (cu::Address * address, std::size_t size_bytes), (address, size_bytes))
WARPTUNE_HOOKED(cuMemAllocPitch_v2, 3020,
                (cu::Address * address, std::size_t* pitch_bytes, std::size_t width_bytes, std::size_t rows,
                 unsigned element_bytes),
                (address, pitch_bytes, width_bytes, rows, element_bytes))
WARPTUNE_HOOKED(cuMemAllocManaged, 6000, (cu::Address * address, std::size_t size_bytes, unsigned flags),
                (address, size_bytes, flags))
WARPTUNE_HOOKED(cuMemAllocAsync, 11020, (cu::Address * address, std::size_t size_bytes, cu::Stream stream),
                (address, size_bytes, stream))
WARPTUNE_HOOKED(cuMemAllocAsync_ptsz, 11020,
                (cu::Address * address, std::size_t size_bytes, cu::Stream stream),
                (address, size_bytes, stream))
WARPTUNE_HOOKED(cuMemHostAlloc, 2020, (void** memory, std::size_t size_bytes, unsigned flags),
                (memory, size_bytes, flags))
WARPTUNE_HOOKED(cuMemFree_v2, 3020, (cu::Address address), (address))
WARPTUNE_HOOKED(cuMemFreeAsync, 11020, (cu::Address address, cu::Stream stream), (address, stream))
WARPTUNE_HOOKED(cuMemFreeAsync_ptsz, 11020, (cu::Address address, cu::Stream stream), (address, stream))
WARPTUNE_HOOKED(cuMemFreeHost, 2000, (void* memory), (memory))
WARPTUNE_HOOKED(cuMemHostUnregister, 4000, (void* memory), (memory))
WARPTUNE_HOOKED(cuMemUnmap, 10020, (cu::Address address, std::size_t size_bytes), (address, size_bytes))
WARPTUNE_HOOKED(cuMemAddressFree, 10020, (cu::Address address, std::size_t size_bytes), (address, size_bytes))
WARPTUNE_HOOKED(cuIpcCloseMemHandle, 4010, (cu::Address address), (address))
WARPTUNE_HOOKED(cuGraphicsUnmapResources, 3000, (unsigned count, void** resources, cu::Stream stream),
                (count, resources, stream))
WARPTUNE_HOOKED(cuGraphicsUnmapResources_ptsz, 7000, (unsigned count, void** resources, cu::Stream stream),
                (count, resources, stream))

WARPTUNE_HOOKED(cuCtxSynchronize, 2000, (), ())
WARPTUNE_HOOKED(cuCtxSynchronize_v2, 13000, (cu::Context context), (context))
WARPTUNE_HOOKED(cuStreamSynchronize, 2000, (cu::Stream stream), (stream))
WARPTUNE_HOOKED(cuStreamSynchronize_ptsz, 7000, (cu::Stream stream), (stream))
WARPTUNE_HOOKED(cuEventSynchronize, 2000, (cu::Event event), (event))
WARPTUNE_HOOKED(cuMemcpyDtoH_v2, 3020, (void* to, cu::Address from, std::size_t size_bytes),
                (to, from, size_bytes))
WARPTUNE_HOOKED(cuMemcpyDtoH_v2_ptds, 7000, (void* to, cu::Address from, std::size_t size_bytes),
                (to, from, size_bytes))

WARPTUNE_HOOKED(cuStreamDestroy_v2, 4000, (cu::Stream stream), (stream))
WARPTUNE_HOOKED(cuStreamSetAttribute, 11000, (cu::Stream stream, int which, const void* value),
                (stream, which, value))
WARPTUNE_HOOKED(cuStreamSetAttribute_ptsz, 11000, (cu::Stream stream, int which, const void* value),
                (stream, which, value))
WARPTUNE_HOOKED(cuStreamBeginCapture, 10000, (cu::Stream stream), (stream))
WARPTUNE_HOOKED(cuStreamBeginCapture_ptsz, 10000, (cu::Stream stream), (stream))
WARPTUNE_HOOKED(cuStreamBeginCapture_v2, 10010, (cu::Stream stream, int mode), (stream, mode))
WARPTUNE_HOOKED(cuStreamBeginCapture_v2_ptsz, 10010, (cu::Stream stream, int mode), (stream, mode))
WARPTUNE_HOOKED(cuStreamBeginCaptureToGraph, 12030,
                (cu::Stream stream, cu::Graph graph, const cu::Node* after, const void* edges,
                 std::size_t count, int mode),
                (stream, graph, after, edges, count, mode))
WARPTUNE_HOOKED(cuStreamBeginCaptureToGraph_ptsz, 12030,
                (cu::Stream stream, cu::Graph graph, const cu::Node* after, const void* edges,
                 std::size_t count, int mode),
                (stream, graph, after, edges, count, mode))
WARPTUNE_HOOKED(cuStreamEndCapture, 10000, (cu::Stream stream, cu::Graph* graph), (stream, graph))
WARPTUNE_HOOKED(cuStreamEndCapture_ptsz, 10000, (cu::Stream stream, cu::Graph* graph), (stream, graph))
WARPTUNE_HOOKED(cuGraphInstantiate, 10000,
                (cu::GraphExec * exec, cu::Graph graph, cu::Node* failed, char* log, std::size_t log_bytes),
                (exec, graph, failed, log, log_bytes))
WARPTUNE_HOOKED(cuGraphInstantiate_v2, 11000,
                (cu::GraphExec * exec, cu::Graph graph, cu::Node* failed, char* log, std::size_t log_bytes),
                (exec, graph, failed, log, log_bytes))
WARPTUNE_HOOKED(cuGraphInstantiateWithFlags, 11040,
                (cu::GraphExec * exec, cu::Graph graph, unsigned long long flags), (exec, graph, flags))
WARPTUNE_HOOKED(cuGraphInstantiateWithParams, 12000,
                (cu::GraphExec * exec, cu::Graph graph, void* parameters), (exec, graph, parameters))
WARPTUNE_HOOKED(cuGraphInstantiateWithParams_ptsz, 12000,
                (cu::GraphExec * exec, cu::Graph graph, void* parameters), (exec, graph, parameters))
WARPTUNE_HOOKED(cuGraphExecUpdate, 10020,
                (cu::GraphExec exec, cu::Graph graph, cu::Node* failed, int* outcome),
                (exec, graph, failed, outcome))
WARPTUNE_HOOKED(cuGraphExecUpdate_v2, 12000, (cu::GraphExec exec, cu::Graph graph, void* outcome),
                (exec, graph, outcome))
WARPTUNE_HOOKED(cuGraphExecKernelNodeSetParams, 10010,
                (cu::GraphExec exec, cu::Node node, const cu::KernelNodeV1* launch), (exec, node, launch))
WARPTUNE_HOOKED(cuGraphExecKernelNodeSetParams_v2, 12000,
                (cu::GraphExec exec, cu::Node node, const cu::KernelNode* launch), (exec, node, launch))
WARPTUNE_HOOKED(cuGraphExecDestroy, 10000, (cu::GraphExec exec), (exec))
WARPTUNE_HOOKED(cuGraphLaunch, 10000, (cu::GraphExec exec, cu::Stream stream), (exec, stream))
WARPTUNE_HOOKED(cuGraphLaunch_ptsz, 10000, (cu::GraphExec exec, cu::Stream stream), (exec, stream))

WARPTUNE_HOOKED(cuInit, 2000, (unsigned flags), (flags))
WARPTUNE_HOOKED(cuGraphExecMemcpyNodeSetParams, 10020,
                (cu::GraphExec exec, cu::Node node, const void* given, cu::Context context),
                (exec, node, given, context))
WARPTUNE_HOOKED(cuGraphExecMemsetNodeSetParams, 10020,
                (cu::GraphExec exec, cu::Node node, const void* given, cu::Context context),
                (exec, node, given, context))
WARPTUNE_HOOKED(cuGraphExecHostNodeSetParams, 10020, (cu::GraphExec exec, cu::Node node, const void* given),
                (exec, node, given))
WARPTUNE_HOOKED(cuGraphExecChildGraphNodeSetParams, 11010,
                (cu::GraphExec exec, cu::Node node, const void* given), (exec, node, given))
WARPTUNE_HOOKED(cuGraphExecEventRecordNodeSetEvent, 11010,
                (cu::GraphExec exec, cu::Node node, const void* given), (exec, node, given))
WARPTUNE_HOOKED(cuGraphExecEventWaitNodeSetEvent, 11010,
                (cu::GraphExec exec, cu::Node node, const void* given), (exec, node, given))
WARPTUNE_HOOKED(cuGraphExecExternalSemaphoresSignalNodeSetParams, 11020,
                (cu::GraphExec exec, cu::Node node, const void* given), (exec, node, given))
WARPTUNE_HOOKED(cuGraphExecExternalSemaphoresWaitNodeSetParams, 11020,
                (cu::GraphExec exec, cu::Node node, const void* given), (exec, node, given))
WARPTUNE_HOOKED(cuGraphExecBatchMemOpNodeSetParams, 11070,
                (cu::GraphExec exec, cu::Node node, const void* given), (exec, node, given))
WARPTUNE_HOOKED(cuGraphExecNodeSetParams, 12020, (cu::GraphExec exec, cu::Node node, const void* given),
                (exec, node, given))
WARPTUNE_HOOKED(cuGraphNodeSetEnabled, 11060, (cu::GraphExec exec, cu::Node node, unsigned is_enabled),
                (exec, node, is_enabled))
