#include "tuner/problem/texture_spec.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"

namespace warptune {
namespace {

using TextureKind = TextureObject::Kind;

std::size_t texture_number(const Node& entry, const Scope& sizes, std::int64_t least) {
    const Expression expression = entry.expression();
    require_names(expression, names_of(sizes));
    const std::int64_t number = expression.evaluate_int(sizes);
    if (number < least)
        entry.fail(fmt::format("'{}' must be at least {}, and is {}", entry.key, least, number));
    return static_cast<std::size_t>(number);
}

bool is_set(const Node& table, std::string_view key) {
    const Node* entry = table.find(key);
    return entry && entry->boolean();
}

// A single value counts as a list of one.
std::vector<Node> up_to(const Node& entry, std::size_t most) {
    std::vector<Node> items = entry.kind == Node::Kind::list ? entry.children : std::vector{entry};
    if (items.empty() || items.size() > most)
        entry.fail(fmt::format("'{}' has {} values; it takes 1 to {}", entry.key, items.size(), most));
    return items;
}

void read_texels(const Node& entry, const Scope& sizes, TextureObject& texture) {
    constexpr std::array formats{Scalar::i8,  Scalar::u8,  Scalar::i16, Scalar::u16,
                                 Scalar::i32, Scalar::u32, Scalar::f16, Scalar::f32};
    texture.format =
        formats.at(entry.at("format").one_of({"i8", "u8", "i16", "u16", "i32", "u32", "f16", "f32"}));
    if (const Node* channels = entry.find("channels")) {
        texture.channels = texture_number(*channels, sizes, 1);
        if (texture.channels == 3 || texture.channels > 4) channels->fail("'channels' must be 1, 2 or 4");
    }
    const bool is_pitched = texture.kind == TextureKind::pitched;
    const std::vector<Node> extent = up_to(entry.at("extent"), texture.is_array() ? 3 : is_pitched ? 2 : 1);
    for (std::size_t axis = 0; axis < extent.size(); axis++)
        texture.extent[axis] = texture_number(extent[axis], sizes, 1);
    if (std::ranges::max(texture.extent) > INT32_MAX) entry.fail("no texture has 2^31 texels along an axis");
    texture.is_layered = is_set(entry, "layered");
    if (texture.is_layered && !texture.is_array()) entry.fail("only an array can be 'layered'");
    if ((texture.is_layered || is_pitched) && extent.size() == 1)
        entry.fail(fmt::format("the extent of '{}' needs its {} too", texture.name,
                               is_pitched ? "height" : "layers"));
    if (texture.is_layered && extent.size() == 2) std::swap(texture.extent[1], texture.extent[2]);

    const std::size_t row_bytes = texture.extent[0] * texture.channels * size_bytes(texture.format);
    if (!is_pitched && entry.find("pitch_bytes")) entry.fail("only a pitched texture has 'pitch_bytes'");
    texture.pitch_bytes =
        is_pitched ? texture_number(entry.at("pitch_bytes"), sizes, static_cast<std::int64_t>(row_bytes))
                   : row_bytes;
}

void read_sampling(const Node& entry, TextureObject& texture) {
    if (const Node* filter = entry.find("filter"))
        texture.filters_linearly = filter->one_of({"point", "linear"}) == 1;
    if (const Node* addressing = entry.find("addressing")) {
        const std::vector<Node> modes =
            addressing->kind == Node::Kind::list ? up_to(*addressing, 3) : std::vector(3, *addressing);
        for (std::size_t axis = 0; axis < modes.size(); axis++)
            texture.addressing[axis] = static_cast<TextureObject::Addressing>(
                modes[axis].one_of({"wrap", "clamp", "mirror", "border"}));
    }
    if (const Node* border = entry.find("border"))
        std::ranges::transform(up_to(*border, 4), texture.border.begin(), &Node::number);
    texture.normalized_coordinates = is_set(entry, "normalized_coordinates");
    texture.normalized_values = is_set(entry, "normalized_values");
    texture.srgb = is_set(entry, "srgb");
}

void read_data(const Node& entry, const Call& call, TextureObject& texture) {
    const Node& data = entry.at("data");
    const auto region = std::ranges::find(call.regions, data.string(), &Buffer::name);
    const auto argument = std::ranges::find(call.buffers, data.string(), &Buffer::name);
    const bool is_argument = argument != call.buffers.end() && argument->place == Buffer::Place::pointer;
    if (region == call.regions.end() && (!is_argument || texture.is_array()))
        data.fail(fmt::format("'data' must name an entry of [regions]{}, and there is no '{}'",
                              texture.is_array() ? "" : " or a pointer argument", data.string()));
    const Buffer& memory = is_argument ? owner_of(call, *argument) : *region;
    texture.data = memory.name;
    if (const Node* lead = entry.find("offset_bytes"))
        texture.lead_bytes = texture_number(*lead, call.sizes, 0);

    const auto real = [](auto number) { return static_cast<double>(number); };
    const double rows = std::max(1.0, real(texture.extent[1])) * std::max(1.0, real(texture.extent[2]));
    const double needed_bytes = real(texture.lead_bytes) + (rows - 1) * real(texture.pitch_bytes) +
                                real(texture.extent[0] * texture.channels * size_bytes(texture.format));
    const double held_bytes = real(length(memory, call.sizes)) * real(memory.element.size_bytes);
    if (needed_bytes > held_bytes)
        entry.fail(fmt::format("'{}' covers {} bytes, and '{}' has only {}", texture.name, needed_bytes,
                               memory.name, held_bytes));
    // They are one array, and an array is no other memory.
    for (const TextureObject& other : call.textures)
        if (other.data == texture.data && (other.is_array() || texture.is_array()) &&
            (other.is_array() != texture.is_array() || other.extent != texture.extent ||
             other.format != texture.format || other.channels != texture.channels ||
             other.is_layered != texture.is_layered || other.lead_bytes != texture.lead_bytes))
            entry.fail(fmt::format("'{}' and '{}' share '{}', so they must describe the same array",
                                   other.name, texture.name, texture.data));
}

}  // namespace

bool describes_texture(const Node& entry) {
    return entry.kind == Node::Kind::table && (entry.find("texture") || entry.find("surface"));
}

TextureObject read_texture(const Node& entry, const Call& call, TextureObject texture) {
    if (const Node* surface = entry.find("surface")) {
        entry.allow_only({"surface", "data", "offset_bytes", "format", "channels", "extent", "layered"});
        surface->one_of({"array"});
        texture.kind = TextureKind::surface;
    } else {
        entry.allow_only({"texture", "data", "offset_bytes", "format", "channels", "extent", "layered",
                          "pitch_bytes", "filter", "addressing", "border", "normalized_coordinates",
                          "normalized_values", "srgb"});
        texture.kind = static_cast<TextureKind>(entry.at("texture").one_of({"linear", "pitched", "array"}));
    }
    read_texels(entry, call.sizes, texture);
    read_sampling(entry, texture);
    read_data(entry, call, texture);
    return texture;
}

}  // namespace warptune
