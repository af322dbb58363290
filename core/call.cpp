#include "core/call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/input_error.hpp"

namespace warptune {
namespace {

struct ScalarTraits {
    const char* name;
    std::size_t size_bytes;
    bool is_signed;
    int fraction_bits;  // 0 for integers
};

const ScalarTraits& traits(Scalar scalar) {
    // In the order of the enumeration.
    static constexpr std::array<ScalarTraits, 14> all{{{"bool", 1, false, 0},
                                                       {"signed char", 1, true, 0},
                                                       {"unsigned char", 1, false, 0},
                                                       {"short", 2, true, 0},
                                                       {"unsigned short", 2, false, 0},
                                                       {"int", 4, true, 0},
                                                       {"unsigned int", 4, false, 0},
                                                       {"long long", 8, true, 0},
                                                       {"unsigned long long", 8, false, 0},
                                                       {"__half", 2, true, 10},
                                                       {"__nv_bfloat16", 2, true, 7},
                                                       {"float", 4, true, 23},
                                                       {"double", 8, true, 52},
                                                       {"void*", 8, false, 0}}};
    return all.at(static_cast<std::size_t>(scalar));
}

// An IEEE 754 binary format narrower than double.
struct FloatFormat {
    explicit FloatFormat(Scalar scalar)
        : fraction_bits(traits(scalar).fraction_bits),
          sign(std::uint64_t{1} << (8 * size_bytes(scalar) - 1)),
          infinity((sign - 1) >> fraction_bits << fraction_bits),
          least_exponent(1 - static_cast<int>(infinity >> fraction_bits) / 2) {}

    int fraction_bits;
    std::uint64_t sign;
    std::uint64_t infinity;
    int least_exponent;
};

[[noreturn]] void refuse_value(Scalar scalar, const Value& value, std::string_view why) {
    throw InputError(fmt::format("'{}' cannot hold {}: {}", cpp_name(scalar), value.repr(), why));
}

// Rounds once, to nearest even; going through float would round twice.
std::uint64_t encode_narrow_float(Scalar scalar, double value) {
    const FloatFormat format(scalar);
    const std::uint64_t sign = std::signbit(value) ? format.sign : 0;
    if (std::isnan(value)) return format.infinity | std::uint64_t{1} << (format.fraction_bits - 1);
    if (std::isinf(value)) return sign | format.infinity;
    const int exponent = std::max(std::ilogb(value), format.least_exponent);
    const double steps = std::nearbyint(std::ldexp(std::fabs(value), format.fraction_bits - exponent));
    // The leading one of `steps` carries into the exponent field.
    const std::uint64_t bits =
        (static_cast<std::uint64_t>(exponent - format.least_exponent) << format.fraction_bits) +
        static_cast<std::uint64_t>(steps);
    if (bits >= format.infinity) refuse_value(scalar, value, "it is too large");
    return sign | bits;
}

double decode_narrow_float(Scalar scalar, std::uint64_t bits) {
    const FloatFormat format(scalar);
    const double sign = bits & format.sign ? -1 : 1;
    bits &= format.sign - 1;
    if (bits > format.infinity) return std::numeric_limits<double>::quiet_NaN();
    if (bits == format.infinity) return sign * std::numeric_limits<double>::infinity();
    const std::uint64_t above_least = std::max<std::uint64_t>(bits >> format.fraction_bits, 1) - 1;
    const auto steps = static_cast<double>(bits - (above_least << format.fraction_bits));
    return sign *
           std::ldexp(steps, static_cast<int>(above_least) + format.least_exponent - format.fraction_bits);
}

std::uint64_t encode_integer(Scalar scalar, const Value& value) {
    const std::size_t width = scalar == Scalar::boolean ? 1 : 8 * size_bytes(scalar);
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - width);
    const std::uint64_t highest = is_signed(scalar) ? mask >> 1 : mask;
    const std::int64_t lowest = is_signed(scalar) ? -static_cast<std::int64_t>(highest) - 1 : 0;
    const auto refuse_range = [&] {
        refuse_value(scalar, value, fmt::format("its range is {} to {}", lowest, highest));
    };
    if (value.is_float()) {
        const double real = value.as_float();
        if (real != std::floor(real)) refuse_value(scalar, value, "it is not a whole number");
        if (real < static_cast<double>(lowest) || real >= static_cast<double>(highest) + 1) refuse_range();
        if (real >= 0) return static_cast<std::uint64_t>(real);
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(real)) & mask;
    }
    const std::int64_t whole = value.as_int();
    if (whole < lowest || (whole > 0 && static_cast<std::uint64_t>(whole) > highest)) refuse_range();
    return static_cast<std::uint64_t>(whole) & mask;
}

}  // namespace

std::size_t size_bytes(Scalar scalar) {
    return traits(scalar).size_bytes;
}

bool is_float(Scalar scalar) {
    return traits(scalar).fraction_bits > 0;
}

bool is_signed(Scalar scalar) {
    return traits(scalar).is_signed;
}

std::string cpp_name(Scalar scalar) {
    return traits(scalar).name;
}

std::uint64_t encode(Scalar scalar, const Value& value) {
    if (!value.is_number()) refuse_value(scalar, value, "it is not a number");
    if (scalar == Scalar::f64) return std::bit_cast<std::uint64_t>(value.as_float());
    return is_float(scalar) ? encode_narrow_float(scalar, value.as_float()) : encode_integer(scalar, value);
}

Value decode(Scalar scalar, const void* bytes) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, size_bytes(scalar));
    if (scalar == Scalar::boolean) return bits != 0;
    if (scalar == Scalar::f64) return std::bit_cast<double>(bits);
    if (is_float(scalar)) return decode_narrow_float(scalar, bits);
    if (is_signed(scalar)) {
        const std::size_t spare = 64 - 8 * size_bytes(scalar);
        return static_cast<std::int64_t>(bits << spare) >> spare;
    }
    // A Value's integers end at 2^63. Wrapping would make a huge count pass `n < limit`.
    if (bits >> 63) return static_cast<double>(bits);
    return static_cast<std::int64_t>(bits);
}

std::optional<std::string> built_for_other_sizes(const Call& call, const Scope& sizes) {
    for (const std::string& name : call.built_in_sizes)
        if (const auto asked = sizes.find(name); asked != sizes.end() && asked->second != call.sizes.at(name))
            return fmt::format("the stored code is built for {0}={1}; tune with --size {0}={2}", name,
                               call.sizes.at(name).text(), asked->second.text());
    return std::nullopt;
}

std::vector<std::string> written_variables(const Call& call) {
    std::vector<std::string> names;
    for (const Buffer& buffer : call.buffers)
        if (buffer.place == Buffer::Place::symbol && !buffer.read_only) names.push_back(buffer.name);
    return names;
}

std::vector<const Buffer*> buffers_and_regions(const Call& call) {
    std::vector<const Buffer*> all;
    for (const std::vector<Buffer>* part : {&call.buffers, &call.regions})
        for (const Buffer& buffer : *part) all.push_back(&buffer);
    return all;
}

bool is_reached_indirectly(const Call& call, const Buffer& buffer) {
    return (buffer.recorded_address != 0 &&
            std::ranges::any_of(buffers_and_regions(call), &Buffer::holds_pointers)) ||
           std::ranges::count(call.textures, buffer.name, &TextureObject::data) > 0;
}

bool has_indirect_memory(const Call& call) {
    return !call.textures.empty() || !call.regions.empty() ||
           std::ranges::any_of(call.buffers, &Buffer::holds_pointers);
}

std::int64_t length(const Buffer& buffer, const Scope& sizes) {
    std::int64_t product = 1;
    for (const Expression& dimension : buffer.shape) {
        const std::int64_t extent = dimension.evaluate_int(sizes);
        const std::string where = dimension.where().empty() ? "" : dimension.where() + ": ";
        if (extent < 0)
            throw InputError(fmt::format("{}'{}' has a dimension of {}, from {}; check the sizes", where,
                                         buffer.name, extent, dimension.text()));
        // The limit leaves room to multiply by any element's size.
        if (__builtin_mul_overflow(product, extent, &product) || product > std::int64_t{1} << 46)
            throw InputError(fmt::format("{}'{}' would have more than 2^46 elements; check the sizes", where,
                                         buffer.name));
    }
    return product;
}

double default_tolerance(Scalar scalar) {
    switch (scalar) {
        case Scalar::f16: return 4e-3;
        case Scalar::bf16: return 3e-2;
        case Scalar::f32: return 1e-5;
        case Scalar::f64: return 1e-12;
        default: return 0;
    }
}

}  // namespace warptune
