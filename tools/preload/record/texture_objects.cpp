#include "tools/preload/record/texture_objects.hpp"

#include <fmt/format.h>

#include "core/driver.hpp"
#include "tools/preload/record/driver_calls.hpp"

namespace warptune::record {
namespace {

// CUDA_RESOURCE_DESC.
struct Resource {
    enum Type : std::int32_t { array, mipmaps, linear, pitched } type = array;
    std::uint64_t data = 0;
    std::int32_t format = 0;
    std::uint32_t channels = 0;
    std::uint64_t width = 0;  // of linear memory, in bytes
    std::uint64_t height = 0;
    std::uint64_t pitch_bytes = 0;
    std::array<std::int32_t, 24> unused{};
};

// CUDA_TEXTURE_DESC.
struct Sampling {
    enum Flag { read_as_integer = 1, normalized_coordinates = 2, srgb = 16 };

    std::array<std::uint32_t, 3> addressing{};
    std::uint32_t filter = 0;
    std::uint32_t flags = 0;
    std::array<std::uint32_t, 5> of_mipmaps{};
    std::array<std::uint32_t, 4> border_bits{};
    std::array<std::int32_t, 12> unused{};
};

// CUDA_ARRAY3D_DESCRIPTOR. A dimension that it lacks is 0.
struct ArrayShape {
    enum Flag { layered = 1, cubemap = 4 };

    std::array<std::uint64_t, 3> extent{};
    std::int32_t format = 0;
    std::uint32_t channels = 0;
    std::uint32_t flags = 0;
};

// CUDA_MEMCPY3D.
struct Copy3d {
    struct Side {
        std::array<std::uint64_t, 4> origin{};
        enum Memory : std::int32_t { in_host = 1, in_array = 3 } memory = in_host;
        void* host = nullptr;
        std::uint64_t device = 0;
        std::uint64_t array = 0;
        void* unused = nullptr;
        std::uint64_t pitch_bytes = 0;
        std::uint64_t height = 0;
    };

    Side from, to;
    std::uint64_t width_bytes = 0;
    std::uint64_t height = 0;
    std::uint64_t depth = 0;
};

struct TexelFormat {
    std::int32_t number;
    const char* name;
    std::uint64_t channel_bytes;
};

const TexelFormat& texel_format(std::int32_t number) {
    static constexpr std::array<TexelFormat, 8> formats{{{1, "u8", 1},
                                                         {2, "u16", 2},
                                                         {3, "u32", 4},
                                                         {8, "i8", 1},
                                                         {9, "i16", 2},
                                                         {10, "i32", 4},
                                                         {16, "f16", 2},
                                                         {32, "f32", 4}}};
    const auto* found = std::ranges::find(formats, number, &TexelFormat::number);
    if (found == formats.end())
        throw std::runtime_error(fmt::format("texels of format {:#x} cannot be replayed", number));
    return *found;
}

[[noreturn]] void refuse_object(const capture::CapturedObject& object, std::string_view what) {
    throw std::runtime_error(fmt::format("'{}' is {}, which cannot be replayed", object.name, what));
}

ArrayShape shape_of_array(std::uint64_t handle) {
    ArrayShape shape;
    check_cuda(call::array_shape(&shape, handle), "reading a CUDA array's shape");
    return shape;
}

void describe_memory(Resource& resource, capture::CapturedObject& object) {
    if (resource.type == Resource::array) {
        const ArrayShape shape = shape_of_array(resource.data);
        if ((shape.flags & ArrayShape::cubemap) != 0) refuse_object(object, "a cubemap");
        resource.format = shape.format;
        resource.channels = shape.channels;
        object.kind = "array";
        object.is_layered = (shape.flags & ArrayShape::layered) != 0;
        object.extent.assign(shape.extent.begin(), shape.extent.end());
        std::erase(object.extent, 0);
    } else if (resource.type == Resource::linear) {
        object.kind = "linear";
        object.extent = {resource.width / (resource.channels * texel_format(resource.format).channel_bytes)};
    } else if (resource.type == Resource::pitched) {
        object.kind = "pitched";
        object.extent = {resource.width, resource.height};
        object.pitch_bytes = resource.pitch_bytes;
    } else {
        refuse_object(object, "a texture with mipmaps");
    }
    object.format = texel_format(resource.format).name;
    object.channels = resource.channels;
}

void describe_sampling(std::uint64_t handle, capture::CapturedObject& object) {
    std::array<std::uint64_t, 16> view{};  // CUDA_RESOURCE_VIEW_DESC, which starts with its format
    if (object.kind == "array" && call::texture_view(view.data(), handle) == cu::success &&
        static_cast<std::uint32_t>(view[0]) != 0)
        refuse_object(object, "a texture with a resource view");
    Sampling sampling;
    check_cuda(call::texture_sampling(&sampling, handle), "reading a texture's description");
    constexpr std::array modes{"wrap", "clamp", "mirror", "border"};
    for (const std::uint32_t mode : sampling.addressing) object.addressing.emplace_back(modes.at(mode));
    object.filter = sampling.filter == 0 ? "point" : "linear";
    object.border_bits = sampling.border_bits;
    const bool is_narrow_integer = !object.format.starts_with('f') && !object.format.ends_with("32");
    object.normalized_values = is_narrow_integer && (sampling.flags & Sampling::read_as_integer) == 0;
    object.normalized_coordinates = (sampling.flags & Sampling::normalized_coordinates) != 0;
    object.srgb = (sampling.flags & Sampling::srgb) != 0;
}

}  // namespace

std::optional<ObjectFacts> describe_object(const capture::WantedObject& wanted, std::uint64_t handle) {
    Resource resource;
    if ((wanted.is_surface ? call::surface_resource : call::texture_resource)(&resource, handle) !=
        cu::success)
        return std::nullopt;
    ObjectFacts facts{{.name = wanted.name, .is_surface = wanted.is_surface}, resource.data};
    describe_memory(resource, facts.object);
    if (!wanted.is_surface) describe_sampling(handle, facts.object);
    return facts;
}

std::vector<char> read_array(std::uint64_t handle) {
    const ArrayShape shape = shape_of_array(handle);
    Copy3d copy{.from = {.memory = Copy3d::Side::in_array, .array = handle},
                .width_bytes = shape.extent[0] * shape.channels * texel_format(shape.format).channel_bytes,
                .height = std::max<std::uint64_t>(shape.extent[1], 1),
                .depth = std::max<std::uint64_t>(shape.extent[2], 1)};
    std::vector<char> bytes(copy.width_bytes * copy.height * copy.depth);
    copy.to = {.host = bytes.data(), .pitch_bytes = copy.width_bytes, .height = copy.height};
    check_cuda(call::copy_3d(&copy), "reading a CUDA array");
    return bytes;
}

}  // namespace warptune::record
