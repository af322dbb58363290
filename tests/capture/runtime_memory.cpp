// The part of the runtime that allocates, copies and makes textures.
#include <array>
#include <bit>
#include <cstring>

#include "tests/capture/runtime.hpp"

using namespace warptune::testing;

namespace {

CUdeviceptr address_of(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

bool is_on_device(const void* pointer) {
    CUdeviceptr start = 0;
    std::size_t size_bytes = 0;
    return cuMemGetAddressRange(&start, &size_bytes, address_of(pointer)) == CUDA_SUCCESS;
}

CUresult queue_copy(void* to, const void* from, std::size_t size_bytes, cudaMemcpyKind kind,
                    CUstream stream) {
    start_runtime();
    const bool from_device = kind == cudaMemcpyDefault
                                 ? is_on_device(from)
                                 : kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    const bool to_device = kind == cudaMemcpyDefault
                               ? is_on_device(to)
                               : kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    if (from_device && to_device)
        return cuMemcpyDtoDAsync(address_of(to), address_of(from), size_bytes, stream);
    if (from_device) return cuMemcpyDtoHAsync(to, address_of(from), size_bytes, stream);
    if (to_device) return cuMemcpyHtoDAsync(address_of(to), from, size_bytes, stream);
    std::memcpy(to, from, size_bytes);
    return CUDA_SUCCESS;
}

cudaError_t finished(cudaError_t queued) {
    return queued == cudaSuccess ? cudaStreamSynchronize(nullptr) : queued;
}

CUarray_format texel_format(const cudaChannelFormatDesc& channels) {
    const bool is_signed = channels.f == cudaChannelFormatKindSigned;
    if (channels.f == cudaChannelFormatKindFloat)
        return channels.x == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
    if (channels.x == 8) return is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8;
    if (channels.x == 16) return is_signed ? CU_AD_FORMAT_SIGNED_INT16 : CU_AD_FORMAT_UNSIGNED_INT16;
    return is_signed ? CU_AD_FORMAT_SIGNED_INT32 : CU_AD_FORMAT_UNSIGNED_INT32;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaMalloc(void** memory, std::size_t size_bytes) {
    start_runtime();
    return noted(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(memory), size_bytes));
}
cudaError_t cudaMallocManaged(void** memory, std::size_t size_bytes, unsigned) {
    return cudaMalloc(memory, size_bytes);
}
cudaError_t cudaMallocAsync(void** memory, std::size_t size_bytes, cudaStream_t) {
    return cudaMalloc(memory, size_bytes);
}
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
    start_runtime();
    return noted(cuMemPoolCreate(pool, reinterpret_cast<const CUmemPoolProps*>(properties)));
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
    return noted(cuMemPoolSetAttribute(pool, static_cast<CUmemPool_attribute>(which), value));
}
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t size_bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
    return noted(cuMemAllocFromPoolAsync(reinterpret_cast<CUdeviceptr*>(memory), size_bytes, pool, stream));
}
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
    return noted(WARPTUNE_DRIVER(cuMemFreeAsync)(address_of(memory), stream));
}
cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t size_bytes, cudaStream_t stream) {
    return noted(cuMemsetD8Async(address_of(memory), static_cast<unsigned char>(value), size_bytes, stream));
}
cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
    *memory = {nullptr, (extent.width + 511) / 512 * 512, extent.width, extent.height};
    return cudaMalloc(&memory->ptr, memory->pitch * extent.height * extent.depth);
}
cudaError_t cudaFree(void* memory) {
    start_runtime();
    return noted(WARPTUNE_DRIVER(cuMemFree)(address_of(memory)));
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* facts, const void* pointer) {
    start_runtime();
    *facts = {};
    if (!is_on_device(pointer)) return cudaSuccess;
    facts->type = cudaMemoryTypeDevice;
    facts->devicePointer = const_cast<void*>(pointer);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size_bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return noted(queue_copy(to, from, size_bytes, kind, stream));
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size_bytes, cudaMemcpyKind kind) {
    return finished(cudaMemcpyAsync(to, from, size_bytes, kind, nullptr));
}

cudaError_t cudaGetSymbolAddress(void** address, const void* variable) {
    return noted(find_variable(variable, reinterpret_cast<CUdeviceptr*>(address), nullptr));
}
cudaError_t cudaMemcpyToSymbolAsync(const void* variable, const void* from, std::size_t size_bytes,
                                    std::size_t offset_bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    void* start = nullptr;
    if (const cudaError_t error = cudaGetSymbolAddress(&start, variable)) return error;
    return cudaMemcpyAsync(static_cast<char*>(start) + offset_bytes, from, size_bytes, kind, stream);
}
cudaError_t cudaMemcpyToSymbol(const void* variable, const void* from, std::size_t size_bytes,
                               std::size_t offset_bytes, cudaMemcpyKind kind) {
    return finished(cudaMemcpyToSymbolAsync(variable, from, size_bytes, offset_bytes, kind, nullptr));
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* variable, std::size_t size_bytes,
                                 std::size_t offset_bytes, cudaMemcpyKind kind) {
    void* start = nullptr;
    if (const cudaError_t error = cudaGetSymbolAddress(&start, variable)) return error;
    return cudaMemcpy(to, static_cast<char*>(start) + offset_bytes, size_bytes, kind);
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}
cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* reading, const cudaResourceViewDesc* view) {
    start_runtime();
    if (resource->resType != cudaResourceTypeLinear || view) return noted(CUDA_ERROR_NOT_SUPPORTED);
    const auto& linear = resource->res.linear;
    CUDA_RESOURCE_DESC memory{.resType = CU_RESOURCE_TYPE_LINEAR};
    memory.res.linear = {
        .devPtr = address_of(linear.devPtr),
        .format = texel_format(linear.desc),
        .numChannels = 1U + (linear.desc.y != 0) + (linear.desc.z != 0) + (linear.desc.w != 0),
        .sizeInBytes = linear.sizeInBytes};
    CUDA_TEXTURE_DESC options{};
    if (reading->readMode == cudaReadModeElementType) options.flags = CU_TRSF_READ_AS_INTEGER;
    return noted(cuTexObjectCreate(texture, &memory, &options, nullptr));
}
cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
    start_runtime();
    CUDA_RESOURCE_DESC found{};
    const CUresult result = cuTexObjectGetResourceDesc(&found, texture);
    resource->resType = static_cast<cudaResourceType>(found.resType);
    resource->res.linear.devPtr = std::bit_cast<void*>(found.res.linear.devPtr);
    return noted(result);
}
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
    start_runtime();
    return noted(cuTexObjectDestroy(texture));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
