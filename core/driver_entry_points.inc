// The driver's functions that warptune calls: a member of Driver, the symbol, and its parameters, with int
// for each enum. Whoever includes this defines the macros. tests/core/driver_test.cpp holds it to cuda.h.

// All of these are in CUDA 10.2, under exactly these names.
WARPTUNE_ENTRY_POINT(init, cuInit, (unsigned))
WARPTUNE_ENTRY_POINT(version, cuDriverGetVersion, (int*))
WARPTUNE_ENTRY_POINT(error_name, cuGetErrorName, (int, const char**))
WARPTUNE_ENTRY_POINT(error_string, cuGetErrorString, (int, const char**))

WARPTUNE_ENTRY_POINT(device_count, cuDeviceGetCount, (int*))
WARPTUNE_ENTRY_POINT(device, cuDeviceGet, (int*, int))
WARPTUNE_ENTRY_POINT(device_name, cuDeviceGetName, (char*, int, int))
WARPTUNE_ENTRY_POINT(device_attribute, cuDeviceGetAttribute, (int*, int, int))
WARPTUNE_ENTRY_POINT(device_memory, cuDeviceTotalMem_v2, (std::size_t*, int))
WARPTUNE_ENTRY_POINT(card_uuid, cuDeviceGetUuid, (CUuuid_st*, int))

WARPTUNE_ENTRY_POINT(retain_context, cuDevicePrimaryCtxRetain, (cu::Context*, int))
WARPTUNE_ENTRY_POINT(current_context, cuCtxGetCurrent, (cu::Context*))
WARPTUNE_ENTRY_POINT(set_context, cuCtxSetCurrent, (cu::Context))
WARPTUNE_ENTRY_POINT(context_device, cuCtxGetDevice, (int*))
WARPTUNE_ENTRY_POINT(set_limit, cuCtxSetLimit, (int, std::size_t))
WARPTUNE_ENTRY_POINT(synchronize_context, cuCtxSynchronize, ())

WARPTUNE_ENTRY_POINT(memory_info, cuMemGetInfo_v2, (std::size_t*, std::size_t*))
WARPTUNE_ENTRY_POINT(allocate, cuMemAlloc_v2, (cu::Address*, std::size_t))
WARPTUNE_ENTRY_POINT(allocate_pitched, cuMemAllocPitch_v2,
                     (cu::Address*, std::size_t*, std::size_t, std::size_t, unsigned))
WARPTUNE_ENTRY_POINT(free, cuMemFree_v2, (cu::Address))
WARPTUNE_ENTRY_POINT(allocate_host, cuMemHostAlloc, (void**, std::size_t, unsigned))
WARPTUNE_ENTRY_POINT(host_address, cuMemHostGetDevicePointer_v2, (cu::Address*, void*, unsigned))
WARPTUNE_ENTRY_POINT(free_host, cuMemFreeHost, (void*))
WARPTUNE_ENTRY_POINT(address_range, cuMemGetAddressRange_v2, (cu::Address*, std::size_t*, cu::Address))
WARPTUNE_ENTRY_POINT(pointer_attribute, cuPointerGetAttribute, (void*, int, cu::Address))
WARPTUNE_ENTRY_POINT(pointer_attributes, cuPointerGetAttributes, (unsigned, int*, void**, cu::Address))

WARPTUNE_ENTRY_POINT(upload, cuMemcpyHtoD_v2, (cu::Address, const void*, std::size_t))
WARPTUNE_ENTRY_POINT(download, cuMemcpyDtoH_v2, (void*, cu::Address, std::size_t))
WARPTUNE_ENTRY_POINT(copy_2d, cuMemcpy2D_v2, (const CUDA_MEMCPY2D_st*))
WARPTUNE_ENTRY_POINT(queue_upload, cuMemcpyHtoDAsync_v2, (cu::Address, const void*, std::size_t, cu::Stream))
WARPTUNE_ENTRY_POINT(queue_download, cuMemcpyDtoHAsync_v2, (void*, cu::Address, std::size_t, cu::Stream))
WARPTUNE_ENTRY_POINT(queue_copy, cuMemcpyDtoDAsync_v2, (cu::Address, cu::Address, std::size_t, cu::Stream))
WARPTUNE_ENTRY_POINT(queue_set, cuMemsetD8Async, (cu::Address, unsigned char, std::size_t, cu::Stream))

WARPTUNE_ENTRY_POINT(load_module, cuModuleLoadData, (cu::Module*, const void*))
WARPTUNE_ENTRY_POINT(unload_module, cuModuleUnload, (cu::Module))
WARPTUNE_ENTRY_POINT(function, cuModuleGetFunction, (cu::Function*, cu::Module, const char*))
WARPTUNE_ENTRY_POINT(variable, cuModuleGetGlobal_v2, (cu::Address*, std::size_t*, cu::Module, const char*))
WARPTUNE_ENTRY_POINT(function_attribute, cuFuncGetAttribute, (int*, int, cu::Function))
WARPTUNE_ENTRY_POINT(set_function_attribute, cuFuncSetAttribute, (cu::Function, int, int))
WARPTUNE_ENTRY_POINT(resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor,
                     (int*, cu::Function, int, std::size_t))
WARPTUNE_ENTRY_POINT(launch, cuLaunchKernel,
                     (cu::Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                      cu::Stream, void**, void**))

WARPTUNE_ENTRY_POINT(create_stream, cuStreamCreate, (cu::Stream*, unsigned))
WARPTUNE_ENTRY_POINT(synchronize, cuStreamSynchronize, (cu::Stream))
WARPTUNE_ENTRY_POINT(is_capturing, cuStreamIsCapturing, (cu::Stream, int*))
WARPTUNE_ENTRY_POINT(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (int*))

WARPTUNE_ENTRY_POINT(create_event, cuEventCreate, (cu::Event*, unsigned))
WARPTUNE_ENTRY_POINT(destroy_event, cuEventDestroy_v2, (cu::Event))
WARPTUNE_ENTRY_POINT(record_event, cuEventRecord, (cu::Event, cu::Stream))
WARPTUNE_ENTRY_POINT(query_event, cuEventQuery, (cu::Event))
WARPTUNE_ENTRY_POINT(elapsed_ms, cuEventElapsedTime, (float*, cu::Event, cu::Event))

WARPTUNE_ENTRY_POINT(create_texture, cuTexObjectCreate,
                     (cu::Texture*, const CUDA_RESOURCE_DESC_st*, const CUDA_TEXTURE_DESC_st*,
                      const CUDA_RESOURCE_VIEW_DESC_st*))
WARPTUNE_ENTRY_POINT(destroy_texture, cuTexObjectDestroy, (cu::Texture))
WARPTUNE_ENTRY_POINT(allocate_managed, cuMemAllocManaged, (cu::Address*, std::size_t, unsigned))
WARPTUNE_ENTRY_POINT(create_array, cuArray3DCreate_v2, (CUarray_st**, const CUDA_ARRAY3D_DESCRIPTOR_st*))
WARPTUNE_ENTRY_POINT(destroy_array, cuArrayDestroy, (CUarray_st*))
WARPTUNE_ENTRY_POINT(queue_copy_3d, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D_st*, cu::Stream))
WARPTUNE_ENTRY_POINT(create_surface, cuSurfObjectCreate, (cu::Texture*, const CUDA_RESOURCE_DESC_st*))
WARPTUNE_ENTRY_POINT(destroy_surface, cuSurfObjectDestroy, (cu::Texture))

// From CUDA 11.0.
WARPTUNE_NEWER_ENTRY_POINT(module_of, cuFuncGetModule, (cu::Module*, cu::Function))
// From 11.2.
WARPTUNE_NEWER_ENTRY_POINT(create_pool, cuMemPoolCreate, (cu::Pool*, const CUmemPoolProps_st*))
WARPTUNE_NEWER_ENTRY_POINT(set_pool_attribute, cuMemPoolSetAttribute, (cu::Pool, int, void*))
WARPTUNE_NEWER_ENTRY_POINT(destroy_pool, cuMemPoolDestroy, (cu::Pool))
WARPTUNE_NEWER_ENTRY_POINT(queue_allocate, cuMemAllocFromPoolAsync,
                           (cu::Address*, std::size_t, cu::Pool, cu::Stream))
WARPTUNE_NEWER_ENTRY_POINT(queue_free, cuMemFreeAsync, (cu::Address, cu::Stream))
// From 11.4. card_uuid gives a MIG slice its card's.
WARPTUNE_NEWER_ENTRY_POINT(device_uuid, cuDeviceGetUuid_v2, (CUuuid_st*, int))
