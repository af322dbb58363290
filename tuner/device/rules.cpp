#include "tuner/device/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace warptune {
namespace {

std::string scalar_at(CUdeviceptr address, Scalar scalar) {
    std::string bytes(size_bytes(scalar), '\0');
    cuda().download(static_cast<void*>(bytes.data()), address, bytes.size());
    return bytes;
}

std::string scalar_text(const std::string& bytes, Scalar scalar) {
    const Value value = decode(scalar, bytes.data());
    return is_float(scalar) && scalar != Scalar::f64 ? fmt::to_string(static_cast<float>(value.as_float()))
                                                     : value.text();
}

}  // namespace

warptune_compare::Rules output_rules(const DeviceBuffer& buffer, const Call& call,
                                     const std::map<std::string, Variation>& variations) {
    const Extent& extent = buffer.contents.extent();
    const auto read = [&](std::size_t offset_bytes, std::size_t size_bytes, void* before, void* after) {
        cuda().download(before, buffer.initial.get() + offset_bytes, size_bytes);
        cuda().download(after, buffer.reference.get() + offset_bytes, size_bytes);
    };
    return warptune_compare::learn_rules({buffer.spec.element.size_bytes,
                                          static_cast<std::size_t>(extent.rows),
                                          static_cast<std::size_t>(extent.row_length), extent.pitch_bytes,
                                          compared_fields(call, buffer.spec, variations), read});
}

double narrowest_default(const Type& element) {
    double narrowest = HUGE_VAL;
    for (const Field& field : element.fields)
        if (is_float(field.scalar)) narrowest = std::min(narrowest, default_tolerance(field.scalar));
    return narrowest;
}

std::string describe_mismatch(const DeviceBuffer& buffer, CUdeviceptr got, std::uint64_t offset_bytes) {
    const Extent& extent = buffer.contents.extent();
    const Type& element = buffer.spec.element;
    const std::uint64_t row = offset_bytes / extent.pitch_bytes;
    const std::uint64_t in_row = offset_bytes % extent.pitch_bytes;
    if (in_row >= extent.row_bytes)
        return fmt::format("the padding after row {} of '{}' changed", row, buffer.spec.name);

    std::string place =
        fmt::format("{}[{}]", buffer.spec.name, row * extent.row_length + in_row / element.size_bytes);
    const std::size_t in_element = in_row % element.size_bytes;
    for (const Field& field : element.fields) {
        const std::size_t scalar_bytes = size_bytes(field.scalar);
        if (in_element < field.offset_bytes || in_element >= field.offset_bytes + field.count * scalar_bytes)
            continue;
        if (!field.path.empty()) place += "." + field.path;
        if (field.count > 1) place += fmt::format("[{}]", (in_element - field.offset_bytes) / scalar_bytes);
        const std::uint64_t start = offset_bytes - (in_element - field.offset_bytes) % scalar_bytes;
        const std::string actual = scalar_at(got + start, field.scalar);
        const std::string wanted = scalar_at(buffer.reference.get() + start, field.scalar);
        const std::string initial = scalar_at(buffer.initial.get() + start, field.scalar);
        if (actual == initial)
            return fmt::format("{} was not written, and should be {}", place,
                               scalar_text(wanted, field.scalar));
        return fmt::format("{} is {}, and should be {}", place, scalar_text(actual, field.scalar),
                           wanted == initial ? "left alone" : scalar_text(wanted, field.scalar));
    }
    return place + " differs";
}

}  // namespace warptune
