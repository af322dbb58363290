#include "tuner/device/textures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace warptune {
namespace {

CUarray_format array_format(Scalar format) {
    switch (format) {
        case Scalar::i8: return CU_AD_FORMAT_SIGNED_INT8;
        case Scalar::u8: return CU_AD_FORMAT_UNSIGNED_INT8;
        case Scalar::i16: return CU_AD_FORMAT_SIGNED_INT16;
        case Scalar::u16: return CU_AD_FORMAT_UNSIGNED_INT16;
        case Scalar::i32: return CU_AD_FORMAT_SIGNED_INT32;
        case Scalar::u32: return CU_AD_FORMAT_UNSIGNED_INT32;
        case Scalar::f16: return CU_AD_FORMAT_HALF;
        default: return CU_AD_FORMAT_FLOAT;
    }
}

CUDA_TEXTURE_DESC sampling_of(const TextureObject& texture) {
    constexpr std::array modes{CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_MIRROR,
                               CU_TR_ADDRESS_MODE_BORDER};
    CUDA_TEXTURE_DESC sampling{.filterMode = texture.filters_linearly ? CU_TR_FILTER_MODE_LINEAR
                                                                      : CU_TR_FILTER_MODE_POINT};
    for (std::size_t axis = 0; axis < 3; axis++)
        sampling.addressMode[axis] = modes.at(static_cast<std::size_t>(texture.addressing[axis]));
    for (std::size_t channel = 0; channel < 4; channel++)
        sampling.borderColor[channel] = static_cast<float>(texture.border[channel]);
    if (!is_float(texture.format) && !texture.normalized_values) sampling.flags |= CU_TRSF_READ_AS_INTEGER;
    if (texture.normalized_coordinates) sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
    if (texture.srgb) sampling.flags |= CU_TRSF_SRGB;
    return sampling;
}

}  // namespace

Textures::Textures(const Call& call, const std::function<CUdeviceptr(const std::string&)>& address_of) {
    for (const TextureObject& texture : call.textures) try {
            const CUDA_RESOURCE_DESC resource =
                resource_of(texture, address_of(texture.data) + texture.lead_bytes, call);
            if (texture.kind == TextureObject::Kind::surface) {
                cuda().create_surface(surfaces_.emplace_back().receiver(), &resource);
                handles_[texture.name] = surfaces_.back().get();
                continue;
            }
            const CUDA_TEXTURE_DESC sampling = sampling_of(texture);
            cuda().create_texture(textures_.emplace_back().receiver(), &resource, &sampling,
                                  static_cast<const CUDA_RESOURCE_VIEW_DESC*>(nullptr));
            handles_[texture.name] = textures_.back().get();
        } catch (const CudaError& error) {
            if (error.code != CUDA_ERROR_INVALID_VALUE) throw;
            throw InputError(
                fmt::format("the device takes no such texture as '{}': {}. Check its extent, the alignment "
                            "of its offset and "
                            "pitch, and that only floats are filtered",
                            texture.name, error.what()));
        }
}

CUDA_RESOURCE_DESC Textures::resource_of(const TextureObject& texture, CUdeviceptr texels, const Call& call) {
    const auto channels = static_cast<unsigned>(texture.channels);
    CUDA_RESOURCE_DESC resource{};
    if (texture.is_array()) {
        const bool has_surface = std::ranges::any_of(call.textures, [&](const TextureObject& other) {
            return other.data == texture.data && other.kind == TextureObject::Kind::surface;
        });
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = array_for(texture, texels, has_surface);
    } else if (texture.kind == TextureObject::Kind::pitched) {
        resource.resType = CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D = {texels,
                                array_format(texture.format),
                                channels,
                                texture.extent[0],
                                texture.extent[1],
                                texture.pitch_bytes};
    } else {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear = {texels, array_format(texture.format), channels, texture.pitch_bytes};
    }
    return resource;
}

CUarray Textures::array_for(const TextureObject& texture, CUdeviceptr texels, bool has_surface) {
    auto& [array, inward] = arrays_[texture.data];
    if (array.get()) return array.get();
    const auto [width, height, depth] = texture.extent;
    CUDA_ARRAY3D_DESCRIPTOR shape{
        width, height, depth, array_format(texture.format), static_cast<unsigned>(texture.channels), 0};
    if (texture.is_layered) shape.Flags |= CUDA_ARRAY3D_LAYERED;
    if (has_surface) shape.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
    cuda().create_array(array.receiver(), static_cast<const CUDA_ARRAY3D_DESCRIPTOR*>(&shape));
    inward.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    inward.srcDevice = texels;
    inward.srcPitch = inward.WidthInBytes = texture.pitch_bytes;
    inward.srcHeight = inward.Height = std::max<std::size_t>(height, 1);
    inward.Depth = std::max<std::size_t>(depth, 1);
    inward.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    inward.dstArray = array.get();
    return array.get();
}

void Textures::queue_to_array(const std::string& region, CUstream stream) const {
    if (const auto found = arrays_.find(region); found != arrays_.end())
        cuda().queue_copy_3d(&found->second.inward, stream);
}

void Textures::queue_from_array(const std::string& region, CUstream stream) const {
    const auto found = arrays_.find(region);
    if (found == arrays_.end()) return;
    CUDA_MEMCPY3D copy = found->second.inward;
    std::swap(copy.srcMemoryType, copy.dstMemoryType);
    std::swap(copy.srcDevice, copy.dstDevice);
    std::swap(copy.srcArray, copy.dstArray);
    std::swap(copy.srcPitch, copy.dstPitch);
    std::swap(copy.srcHeight, copy.dstHeight);
    cuda().queue_copy_3d(static_cast<const CUDA_MEMCPY3D*>(&copy), stream);
}

}  // namespace warptune
