// The entry points for allocations and copies.
#include <cstring>
#include <utility>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

std::byte* device_bytes(CUdeviceptr address, std::size_t size_bytes) {
    return size_bytes == 0 ? nullptr : driver().memory.at(address, size_bytes, CUDA_ERROR_INVALID_VALUE);
}

// `keep` holds a source that only the copy owns.
void queue_copy(void* to, const void* from, std::size_t size_bytes, CUstream stream,
                const std::shared_ptr<void>& keep = nullptr) {
    driver().check_stream(stream);
    if (size_bytes == 0) return;
    require(to != nullptr && from != nullptr);
    driver().submit(stream, {CU_GRAPH_NODE_TYPE_MEMCPY, [to, from, size_bytes, keep] {
                                 std::memmove(to, from, size_bytes);
                                 driver().queue.spend({.sectors = 2 * size_bytes / sector_bytes});
                             }});
}

void copy_now(void* to, const void* from, std::size_t size_bytes) {
    queue_copy(to, from, size_bytes, nullptr);
    driver().synchronise();
}

void free_when_idle(CUdeviceptr address, Memory::Use use) {
    driver().synchronise();
    require(driver().memory.free(address, use));
}

// The first byte of one side of a two-dimensional copy.
std::byte* corner(const CUDA_MEMCPY2D& copy, CUmemorytype type, const void* host, CUdeviceptr device,
                  std::size_t offset_bytes, std::size_t pitch_bytes) {
    require(pitch_bytes >= copy.WidthInBytes && (type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE));
    if (type == CU_MEMORYTYPE_HOST) return static_cast<std::byte*>(const_cast<void*>(host)) + offset_bytes;
    return device_bytes(device + offset_bytes, (copy.Height - 1) * pitch_bytes + copy.WidthInBytes);
}

}  // namespace

WARPTUNE_ENTRY cuMemGetInfo_v2(std::size_t* free_bytes, std::size_t* total_bytes) {
    return enter(__func__, Needs::context, [&] {
        give(free_bytes, settings().memory_bytes - driver().memory.used_bytes());
        give(total_bytes, settings().memory_bytes);
    });
}

WARPTUNE_ENTRY cuMemAlloc_v2(CUdeviceptr* address, std::size_t size_bytes) {
    return enter(__func__, Needs::context,
                 [&] { give(address, driver().memory.allocate(size_bytes, Memory::Use::device)); });
}

WARPTUNE_ENTRY cuMemAllocManaged(CUdeviceptr* address, std::size_t size_bytes, unsigned) {
    return enter(__func__, Needs::context,
                 [&] { give(address, driver().memory.allocate(size_bytes, Memory::Use::device)); });
}

WARPTUNE_ENTRY cuMemAllocPitch_v2(CUdeviceptr* address, std::size_t* pitch_bytes, std::size_t width_bytes,
                                  std::size_t height, unsigned element_bytes) {
    return enter(__func__, Needs::context, [&] {
        require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
        require(height == 0 || width_bytes < region_bytes / height, CUDA_ERROR_OUT_OF_MEMORY);
        give(pitch_bytes, (width_bytes + 511) / 512 * 512);
        give(address, driver().memory.allocate(*pitch_bytes * height, Memory::Use::device));
    });
}

WARPTUNE_ENTRY cuMemFree_v2(CUdeviceptr address) {
    return enter(__func__, Needs::context, [&] {
        if (address != 0) free_when_idle(address, Memory::Use::device);
    });
}

WARPTUNE_ENTRY cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
    return enter(__func__, Needs::context, [&] {
        require(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
                properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE);
        driver().pools.create(pool);
    });
}

WARPTUNE_ENTRY cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void*) {
    return enter(__func__, Needs::context, [&] {
        driver().pools.at(pool);
        require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
    });
}

WARPTUNE_ENTRY cuMemPoolDestroy(CUmemoryPool pool) {
    return enter(__func__, Needs::initialisation, [&] { driver().pools.destroy(pool); });
}

WARPTUNE_ENTRY cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t size_bytes, CUmemoryPool pool,
                                       CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        driver().pools.at(pool);
        driver().check_stream(stream);
        if (driver().queue.is_done(driver().queue.last_ticket()))
            for (const CUdeviceptr freed : std::exchange(driver().freed_in_order, {}))
                require(driver().memory.free(freed, Memory::Use::device));
        give(address, driver().memory.allocate(size_bytes, Memory::Use::device));
    });
}

// What is queued after this finds garbage there.
WARPTUNE_ENTRY cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        driver().check_stream(stream);
        const std::size_t size_bytes = driver().memory.range(address).second;
        require(size_bytes > 0);
        driver().queue.submit([bytes = std::span(device_bytes(address, size_bytes), size_bytes)] {
            fill_with_garbage(bytes, 1);
        });
        driver().freed_in_order.push_back(address);
    });
}

WARPTUNE_ENTRY cuMemHostAlloc(void** host, std::size_t size_bytes, unsigned) {
    return enter(__func__, Needs::context, [&] {
        give(host, device_bytes(driver().memory.allocate(size_bytes, Memory::Use::pinned), size_bytes));
    });
}

WARPTUNE_ENTRY cuMemHostGetDevicePointer_v2(CUdeviceptr* address, void* host, unsigned flags) {
    return enter(__func__, Needs::context, [&] {
        give(address, driver().memory.pinned_address(host));
        require(*address != 0 && flags == 0);
    });
}

WARPTUNE_ENTRY cuMemFreeHost(void* host) {
    return enter(__func__, Needs::context,
                 [&] { free_when_idle(driver().memory.pinned_address(host), Memory::Use::pinned); });
}

WARPTUNE_ENTRY cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data,
                                      CUdeviceptr address) {
    return enter(__func__, Needs::initialisation, [&] {
        const auto [start, size_bytes] = driver().memory.range(address);
        for (unsigned k = 0; k < count; k++) {
            const bool is_start = attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR;
            require(is_start || attributes[k] == CU_POINTER_ATTRIBUTE_RANGE_SIZE, CUDA_ERROR_NOT_SUPPORTED);
            give(static_cast<std::uint64_t*>(data[k]), is_start ? start : size_bytes);
        }
    });
}

WARPTUNE_ENTRY cuMemGetAddressRange_v2(CUdeviceptr* start, std::size_t* size_bytes, CUdeviceptr address) {
    return enter(__func__, Needs::initialisation, [&] {
        std::tie(*start, *size_bytes) = driver().memory.range(address);
        require(*size_bytes != 0, CUDA_ERROR_NOT_FOUND);
    });
}

// The caller's value stays as it is.
WARPTUNE_ENTRY cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr) {
    return CUDA_SUCCESS;
}

WARPTUNE_ENTRY cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, std::size_t size_bytes) {
    return enter(__func__, Needs::context, [&] { copy_now(device_bytes(to, size_bytes), from, size_bytes); });
}

WARPTUNE_ENTRY cuMemcpyDtoH_v2(void* to, CUdeviceptr from, std::size_t size_bytes) {
    return enter(__func__, Needs::context, [&] { copy_now(to, device_bytes(from, size_bytes), size_bytes); });
}

// As on a GPU, memory that is not pinned is read before the call returns.
WARPTUNE_ENTRY cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t size_bytes,
                                    CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        std::byte* destination = device_bytes(to, size_bytes);
        if (driver().memory.pinned_address(from) != 0)
            return queue_copy(destination, from, size_bytes, stream);
        const auto staged = std::make_shared<std::string>(static_cast<const char*>(from), size_bytes);
        queue_copy(destination, staged->data(), size_bytes, stream, staged);
    });
}

// As on a GPU, a copy to memory that is not pinned blocks.
WARPTUNE_ENTRY cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t size_bytes, CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        queue_copy(to, device_bytes(from, size_bytes), size_bytes, stream);
        if (driver().memory.pinned_address(to) == 0) driver().synchronise();
    });
}

WARPTUNE_ENTRY cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t size_bytes,
                                    CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        queue_copy(device_bytes(to, size_bytes), device_bytes(from, size_bytes), size_bytes, stream);
    });
}

WARPTUNE_ENTRY cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) {
    return enter(__func__, Needs::context, [&] {
        require(copy != nullptr);
        if (copy->Height == 0 || copy->WidthInBytes == 0) return;
        const std::byte* from = corner(*copy, copy->srcMemoryType, copy->srcHost, copy->srcDevice,
                                       copy->srcY * copy->srcPitch + copy->srcXInBytes, copy->srcPitch);
        std::byte* to = corner(*copy, copy->dstMemoryType, copy->dstHost, copy->dstDevice,
                               copy->dstY * copy->dstPitch + copy->dstXInBytes, copy->dstPitch);
        driver().synchronise();
        for (std::size_t row = 0; row < copy->Height; row++)
            std::memmove(to + row * copy->dstPitch, from + row * copy->srcPitch, copy->WidthInBytes);
    });
}

WARPTUNE_ENTRY cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t size_bytes, CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        driver().submit(
            stream, {CU_GRAPH_NODE_TYPE_MEMSET, [bytes = device_bytes(to, size_bytes), value, size_bytes] {
                         std::fill_n(bytes, size_bytes, std::byte{value});
                         driver().queue.spend({.sectors = size_bytes / sector_bytes});
                     }});
    });
}

}  // namespace warptune::sim
