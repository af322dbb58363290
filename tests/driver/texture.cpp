// Fetches from linear textures, samples two-dimensional ones, and loads from and stores to surfaces.
#include <bit>
#include <cmath>

#include "tests/driver/decoder.hpp"
#include "tests/driver/request.hpp"

namespace warptune::sim {
namespace {

Word texture_channel(const Texture& texture, const std::byte* bytes) {
    const Type type{.bits = static_cast<std::uint8_t>(texture.channel_bits),
                    .kind = texture.is_signed ? Type::Kind::signed_integer : Type::Kind::unsigned_integer};
    const Word word = read_element(bytes, type);
    const Mode single{.type = f32};
    if (texture.is_float && type.bits == 16) return single.write(from_half(word, f16));
    if (!texture.normalised) return word;
    const auto value = static_cast<double>(static_cast<std::int64_t>(word));
    return single.write(std::max(-1.0, value / static_cast<double>(type.largest())));
}

Texture object_of(const Step& step, Warp& warp, int lane) {
    Texture texture;
    const Word handle = warp.registers[step.in[0]][lane];
    std::memcpy(&texture, warp.block.memory.at(handle, sizeof texture, CUDA_ERROR_ILLEGAL_ADDRESS),
                sizeof texture);
    return texture;
}

float as_float(Word word) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(word));
}

// The border is zeros.
Word texel_channel(const Texture& texture, Warp& warp, float x, float y, std::size_t channel) {
    const float column = std::clamp(x, 0.f, static_cast<float>(texture.texels - 1));
    const float row = std::clamp(y, 0.f, static_cast<float>(texture.rows - 1));
    if (channel >= texture.channels || (texture.has_border && (column != x || row != y))) return 0;
    const std::size_t channel_bytes = texture.channel_bits / 8;
    const Word address = texture.base + static_cast<Word>(row) * texture.pitch_bytes +
                         (static_cast<Word>(column) * texture.channels + channel) * channel_bytes;
    return texture_channel(texture, warp.block.memory.at(address, channel_bytes, CUDA_ERROR_ILLEGAL_ADDRESS));
}

// Unlike the hardware, this filters with exact weights.
Word sample(const Texture& texture, Warp& warp, float x, float y, std::size_t channel) {
    if (!texture.is_filtered) return texel_channel(texture, warp, std::floor(x), std::floor(y), channel);
    const float left = std::floor(x - 0.5f), top = std::floor(y - 0.5f);
    const auto along = [&](float row) {
        return std::lerp(as_float(texel_channel(texture, warp, left, row, channel)),
                         as_float(texel_channel(texture, warp, left + 1, row, channel)), x - 0.5f - left);
    };
    return std::bit_cast<std::uint32_t>(std::lerp(along(top), along(top + 1), y - 0.5f - top));
}

void sample_plane(const Step& step, Warp& warp, Mask lanes) {
    for_each_lane(lanes, [&](int lane) {
        const Texture texture = object_of(step, warp, lane);
        const float x = as_float(warp.registers[step.in[1]][lane]),
                    y = as_float(warp.registers[step.in[2]][lane]);
        for (std::size_t i = 0; i < step.out.size(); i++)
            warp.registers[step.out[i]][lane] = sample(texture, warp, x, y, i);
    });
}

template <bool Stores>
void access_surface(const Step& step, Warp& warp, Mask lanes) {
    Request request(step, warp);
    for_each_lane(lanes, [&](int lane) {
        const Texture surface = object_of(step, warp, lane);
        const Word x_bytes = u32.truncate(warp.registers[step.in[1]][lane]);
        const Word row = u32.truncate(warp.registers[step.in[2]][lane]);
        require(x_bytes < surface.pitch_bytes && row < surface.rows, CUDA_ERROR_ILLEGAL_ADDRESS);
        std::byte* bytes =
            request.at(lane, StateSpace::global, surface.base + row * surface.pitch_bytes + x_bytes, 4);
        if constexpr (Stores) copy_element(bytes, &warp.registers[step.in[3]][lane], 4);
        if constexpr (!Stores) warp.registers[step.out[0]][lane] = read_element(bytes, u32);
    });
}

const ptx::Operand& first_of(const ptx::Operand& operand) {
    return operand.parts.empty() ? operand : operand.parts[0];
}

// [object, {x, y}]
Step plane_step(Decoder& decoder, Handler handler, const ptx::Operand& address, Type coordinate) {
    decoder.expect(address.parts.size() == 2 && address.parts[1].parts.size() == 2);
    const std::vector<ptx::Operand>& at = address.parts[1].parts;
    return {.handler = handler,
            .in = {decoder.source(address.parts[0]), decoder.source(at[0], coordinate),
                   decoder.source(at[1], coordinate)}};
}

void decode_surface(Decoder& decoder, bool stores) {
    decoder.expect(decoder.take("b") && decoder.take("2d") && decoder.take("trap") &&
                   decoder.take_type().bits == 32);
    Step step = plane_step(decoder, stores ? access_surface<true> : access_surface<false>,
                           decoder.operand(stores ? 0 : 1), u32);
    if (stores) step.in[3] = decoder.source(first_of(decoder.operand(1)), u32);
    if (!stores) step.out[0] = decoder.destination(first_of(decoder.operand(0)));
    decoder.emit(step);
}

void fetch_texels(const Step& step, Warp& warp, Mask lanes) {
    Request request(step, warp);
    for_each_lane(lanes, [&](int lane) {
        const Texture texture = object_of(step, warp, lane);
        const Word index = u32.truncate(warp.registers[step.in[1]][lane]);
        const std::size_t channel_bytes = texture.channel_bits / 8;
        const std::size_t size_bytes = texture.channels * channel_bytes;
        const std::byte* texel =
            index < texture.texels
                ? request.at(lane, StateSpace::global, texture.base + index * size_bytes, size_bytes)
                : nullptr;
        for (std::size_t i = 0; i < step.out.size(); i++)
            warp.registers[step.out[i]][lane] =
                texel && i < texture.channels ? texture_channel(texture, texel + i * channel_bytes) : 0;
    });
}

}  // namespace

bool decode_texture(Decoder& decoder) {
    if (decoder.opcode() == "suld" || decoder.opcode() == "sust") {
        decode_surface(decoder, decoder.opcode() == "sust");
        return true;
    }
    if (decoder.opcode() != "tex") return false;
    const bool is_plane = decoder.take("2d");
    decoder.expect((is_plane || decoder.take("1d")) && decoder.take("v4") && decoder.take_type().bits == 32 &&
                   decoder.take(is_plane ? "f32" : "s32"));
    const std::vector<ptx::Operand>& channels = decoder.operand(0).parts;
    const std::vector<ptx::Operand>& where = decoder.operand(1).parts;
    decoder.expect(channels.size() == 4 && where.size() == 2);
    Step step = is_plane ? plane_step(decoder, sample_plane, decoder.operand(1), f32)
                         : Step{.handler = fetch_texels,
                                .in = {decoder.source(where[0]), decoder.source(first_of(where[1]))}};
    for (std::size_t i = 0; i < channels.size(); i++) step.out[i] = decoder.destination(channels[i]);
    decoder.emit(step);
    return true;
}

}  // namespace warptune::sim
