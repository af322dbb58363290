#include "tuner/device/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace warptune {
namespace {

constexpr std::int64_t sample_runs = 32;
constexpr std::int64_t scan_runs = 256;
constexpr std::size_t sample_run_bytes = 4096;

// Whole elements of a written buffer, as they began and as the original left them.
struct SampledElements {
    std::string before, after;

    void add(const DeviceBuffer& buffer, std::int64_t first, std::int64_t most) {
        const Extent& extent = buffer.contents.extent();
        const std::size_t element_bytes = buffer.spec.element.size_bytes;
        const std::int64_t column = first % extent.row_length;
        const std::size_t offset_bytes =
            first / extent.row_length * extent.pitch_bytes + column * element_bytes;
        const std::size_t count_bytes = std::min(most, extent.row_length - column) * element_bytes;
        for (const auto& [bytes, from] : {std::pair(&before, &buffer.initial), {&after, &buffer.reference}}) {
            bytes->resize(bytes->size() + count_bytes);
            cuda().download(static_cast<void*>(bytes->data() + bytes->size() - count_bytes),
                            from->get() + offset_bytes, count_bytes);
        }
    }
};

// Runs spread evenly over the buffer. If they miss all that was written, the first stretch that has some.
SampledElements sample_elements(const DeviceBuffer& buffer) {
    const Extent& extent = buffer.contents.extent();
    const std::size_t element_bytes = buffer.spec.element.size_bytes;
    const std::int64_t elements = extent.rows * extent.row_length;
    const auto run_length = static_cast<std::int64_t>(sample_run_bytes / element_bytes + 1);
    SampledElements sample;
    for (std::int64_t first = 0; first < elements; first += std::max(run_length, elements / sample_runs + 1))
        sample.add(buffer, first, run_length);
    for (std::int64_t first = 0; first < elements && sample.before == sample.after;
         first += static_cast<std::int64_t>(sample.after.size() / element_bytes)) {
        sample = {};
        sample.add(buffer, first, scan_runs * run_length);
    }
    return sample;
}

ByteRule::Kind rule_kind(Scalar scalar) {
    switch (scalar) {
        case Scalar::f16: return ByteRule::f16;
        case Scalar::bf16: return ByteRule::bf16;
        case Scalar::f32: return ByteRule::f32;
        case Scalar::f64: return ByteRule::f64;
        default: return ByteRule::exact;
    }
}

struct Magnitudes {
    std::vector<double> written;  // finite and not zero
    int nans = 0;
    int numbers = 0;

    // The lower quartile of the distinct ones, so that neither a few huge values nor a huge mark in most
    // places (a mask, a distance not yet found) loosens the check of the others.
    double scale() {
        if (written.empty()) return 0;
        std::ranges::sort(written);
        written.erase(std::unique(written.begin(), written.end()), written.end());
        return written[written.size() / 4];
    }
};

void add_magnitudes(const Field& field, std::size_t element_bytes, const std::string& before,
                    const std::string& after, Magnitudes& seen) {
    const std::size_t scalar_bytes = size_bytes(field.scalar);
    for (std::size_t element = 0; element < after.size(); element += element_bytes)
        for (std::size_t k = 0; k < field.count; k++) {
            const std::size_t at = element + field.offset_bytes + k * scalar_bytes;
            if (std::memcmp(before.data() + at, after.data() + at, scalar_bytes) == 0) continue;
            const double value = std::abs(decode(field.scalar, after.data() + at).as_float());
            (std::isnan(value) ? seen.nans : seen.numbers)++;
            if (std::isfinite(value) && value > 0) seen.written.push_back(value);
        }
}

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

OutputRules output_rules(const DeviceBuffer& buffer, std::optional<double> tolerance) {
    const Type& element = buffer.spec.element;
    std::map<std::string, Magnitudes> magnitudes;
    if (std::ranges::any_of(element.fields, [](const Field& field) { return is_float(field.scalar); })) {
        const auto [before, after] = sample_elements(buffer);
        for (const Field& field : element.fields)
            if (is_float(field.scalar))
                add_magnitudes(field, element.size_bytes, before, after, magnitudes[field.path]);
    }
    // Nothing is known to be padding in a type that has no known fields.
    OutputRules output{std::vector(
        element.size_bytes, ByteRule{element.fields.empty() ? ByteRule::exact : ByteRule::padding, 0, 1})};
    for (const Field& field : element.fields) {
        const auto scalar_bytes = static_cast<unsigned char>(size_bytes(field.scalar));
        const ByteRule rule{rule_kind(field.scalar), 0, scalar_bytes,
                            tolerance.value_or(default_tolerance(field.scalar)),
                            magnitudes[field.path].scale()};
        for (std::size_t k = 0; k < field.count * scalar_bytes; k++) {
            // Where a union's members overlap, only the bits can be compared.
            ByteRule& slot = output.rules[field.offset_bytes + k];
            if (slot.kind != ByteRule::padding)
                return {std::vector(element.size_bytes, ByteRule{ByteRule::exact, 0, 1})};
            slot = rule;
            slot.before = static_cast<unsigned char>(k % scalar_bytes);
        }
    }
    const auto has = [&](int Magnitudes::*count) {
        return std::ranges::any_of(magnitudes, [&](const auto& field) { return field.second.*count > 0; });
    };
    output.only_nans = has(&Magnitudes::nans) && !has(&Magnitudes::numbers);
    return output;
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
