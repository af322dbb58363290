// The entry points for texture objects, surface objects and CUDA arrays.
#include <cstring>
#include <map>

#include "tests/driver/driver.hpp"

namespace warptune::sim {
namespace {

Texture texel_format(CUarray_format format) {
    switch (format) {
        case CU_AD_FORMAT_UNSIGNED_INT8: return {.channel_bits = 8};
        case CU_AD_FORMAT_UNSIGNED_INT16: return {.channel_bits = 16};
        case CU_AD_FORMAT_UNSIGNED_INT32: return {.channel_bits = 32};
        case CU_AD_FORMAT_SIGNED_INT8: return {.channel_bits = 8, .is_signed = true};
        case CU_AD_FORMAT_SIGNED_INT16: return {.channel_bits = 16, .is_signed = true};
        case CU_AD_FORMAT_SIGNED_INT32: return {.channel_bits = 32, .is_signed = true};
        case CU_AD_FORMAT_HALF: return {.channel_bits = 16, .is_float = true};
        case CU_AD_FORMAT_FLOAT: return {.channel_bits = 32, .is_float = true};
        default: throw Failure{CUDA_ERROR_INVALID_VALUE};
    }
}

Texture texels_at(CUdeviceptr base, CUarray_format format, unsigned channels) {
    require(channels == 1 || channels == 2 || channels == 4);
    require(base % texture_alignment_bytes == 0);
    Texture texture = texel_format(format);
    texture.base = base;
    texture.channels = channels;
    return texture;
}

std::size_t texel_bytes(const Texture& texture) {
    return texture.channels * texture.channel_bits / 8;
}

Texture texels_of(const CUDA_RESOURCE_DESC& resource) {
    if (resource.resType == CU_RESOURCE_TYPE_ARRAY)
        return driver().arrays.at(resource.res.array.hArray).texels;
    if (const auto& plane = resource.res.pitch2D; resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
        require(plane.pitchInBytes % 32 == 0);
        Texture texture = texels_at(plane.devPtr, plane.format, plane.numChannels);
        texture.texels = plane.width;
        texture.rows = plane.height;
        texture.pitch_bytes = plane.pitchInBytes;
        return texture;
    }
    require(resource.resType == CU_RESOURCE_TYPE_LINEAR, CUDA_ERROR_NOT_SUPPORTED);
    const auto& linear = resource.res.linear;
    require(linear.sizeInBytes != 0);
    driver().memory.at(linear.devPtr, linear.sizeInBytes, CUDA_ERROR_INVALID_VALUE);
    Texture texture = texels_at(linear.devPtr, linear.format, linear.numChannels);
    texture.texels = linear.sizeInBytes / texel_bytes(texture);
    require(texture.texels <= max_texels);
    return texture;
}

void make_object(unsigned long long* handle, const Texture& texture) {
    give(handle, driver().memory.allocate(sizeof texture, Memory::Use::texture));
    std::memcpy(driver().memory.at(*handle, sizeof texture, CUDA_ERROR_INVALID_VALUE), &texture,
                sizeof texture);
}

using Description = std::pair<CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC>;

std::map<CUtexObject, Description>& descriptions() {
    static auto* const all = new std::map<CUtexObject, Description>;
    return *all;
}

const Description& description_of(CUtexObject handle) {
    require(descriptions().contains(handle));
    return descriptions().at(handle);
}

void release(CUdeviceptr address, Memory::Use use) {
    driver().synchronise();
    require(driver().memory.free(address, use));
}

}  // namespace

WARPTUNE_ENTRY cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                                 const CUDA_TEXTURE_DESC* options, const CUDA_RESOURCE_VIEW_DESC* view) {
    return enter(__func__, Needs::context, [&] {
        require(resource != nullptr && options != nullptr && view == nullptr);
        require(!(options->flags & CU_TRSF_NORMALIZED_COORDINATES), CUDA_ERROR_NOT_SUPPORTED);
        Texture texture = texels_of(*resource);
        texture.normalised =
            !texture.is_float && texture.channel_bits < 32 && !(options->flags & CU_TRSF_READ_AS_INTEGER);
        texture.is_filtered = options->filterMode == CU_TR_FILTER_MODE_LINEAR;
        texture.has_border = options->addressMode[0] == CU_TR_ADDRESS_MODE_BORDER;
        make_object(handle, texture);
        descriptions()[*handle] = {*resource, *options};
    });
}

WARPTUNE_ENTRY cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject handle) {
    return enter(__func__, Needs::context, [&] { give(resource, description_of(handle).first); });
}

WARPTUNE_ENTRY cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* options, CUtexObject handle) {
    return enter(__func__, Needs::context, [&] { give(options, description_of(handle).second); });
}

WARPTUNE_ENTRY cuTexObjectDestroy(CUtexObject handle) {
    return enter(__func__, Needs::context, [&] { release(handle, Memory::Use::texture); });
}

WARPTUNE_ENTRY cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
    return enter(__func__, Needs::context, [&] {
        require(resource->resType == CU_RESOURCE_TYPE_ARRAY &&
                driver().arrays.at(resource->res.array.hArray).shape.Flags & CUDA_ARRAY3D_SURFACE_LDST);
        make_object(handle, texels_of(*resource));
    });
}

WARPTUNE_ENTRY cuSurfObjectDestroy(CUsurfObject handle) {
    return enter(__func__, Needs::context, [&] { release(handle, Memory::Use::texture); });
}

WARPTUNE_ENTRY cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
    return enter(__func__, Needs::context, [&] {
        require(shape->Depth == 0, CUDA_ERROR_NOT_SUPPORTED);
        Texture texels = texels_at(0, shape->Format, shape->NumChannels);
        texels.texels = shape->Width;
        texels.rows = std::max<std::size_t>(shape->Height, 1);
        texels.pitch_bytes = texels.texels * texel_bytes(texels);
        texels.base = driver().memory.allocate(texels.rows * texels.pitch_bytes, Memory::Use::device);
        driver().arrays.create(array, Array{*shape, texels});
    });
}

WARPTUNE_ENTRY cuArrayDestroy(CUarray array) {
    return enter(__func__, Needs::context, [&] {
        release(driver().arrays.at(array).texels.base, Memory::Use::device);
        driver().arrays.destroy(array);
    });
}

// Of a whole array, to or from dense rows in device memory.
WARPTUNE_ENTRY cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) {
    return enter(__func__, Needs::context, [&] {
        driver().check_stream(stream);
        const bool is_inward = copy->dstMemoryType == CU_MEMORYTYPE_ARRAY;
        const Texture& texels = driver().arrays.at(is_inward ? copy->dstArray : copy->srcArray).texels;
        require((is_inward ? copy->srcMemoryType : copy->dstMemoryType) == CU_MEMORYTYPE_DEVICE &&
                    (is_inward ? copy->srcPitch : copy->dstPitch) == texels.pitch_bytes &&
                    copy->WidthInBytes == texels.pitch_bytes && copy->Height == texels.rows &&
                    copy->Depth == 1,
                CUDA_ERROR_NOT_SUPPORTED);
        const std::size_t size_bytes = texels.rows * texels.pitch_bytes;
        const auto bytes = [&](CUdeviceptr at) {
            return driver().memory.at(at, size_bytes, CUDA_ERROR_INVALID_VALUE);
        };
        driver().queue.submit([to = bytes(is_inward ? texels.base : copy->dstDevice),
                               from = bytes(is_inward ? copy->srcDevice : texels.base),
                               size_bytes] { std::memmove(to, from, size_bytes); });
    });
}

}  // namespace warptune::sim
