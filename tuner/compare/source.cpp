#include "tuner/compare/source.hpp"

#include <sstream>

#include "kernel_templates/embedded.hpp"

namespace warptune {

std::span<const EmbeddedFile> compare_files();

namespace {

using warptune_compare::ByteRule;

ByteRule::Kind rule_kind(Scalar scalar) {
    switch (scalar) {
        case Scalar::f16: return ByteRule::f16;
        case Scalar::bf16: return ByteRule::bf16;
        case Scalar::f32: return ByteRule::f32;
        case Scalar::f64: return ByteRule::f64;
        default: return ByteRule::exact;
    }
}

}  // namespace

std::vector<warptune_compare::Field> compared_fields(const Call& call, const Buffer& buffer,
                                                     const std::map<std::string, Variation>& variations,
                                                     const Tolerances& rounding) {
    const auto variation = variations.find(buffer.name);
    const double widened = std::max(variation == variations.end() ? 0 : variation->second.tolerance,
                                    rounding.contains(buffer.name) ? rounding.at(buffer.name) : 0);
    std::map<std::string, std::size_t> groups;
    std::vector<warptune_compare::Field> fields;
    for (const Field& field : buffer.element.fields) {
        const double tolerance = std::max(widened, call.tolerance.value_or(default_tolerance(field.scalar)));
        fields.push_back({rule_kind(field.scalar), size_bytes(field.scalar), field.offset_bytes, field.count,
                          is_float(field.scalar) ? tolerance : 0,
                          groups.try_emplace(field.path, groups.size()).first->second});
    }
    return fields;
}

std::string compare_source(std::string_view file) {
    const std::string_view whole = find_embedded(compare_files(), file).value();
    std::istringstream lines(std::string(whole.substr(whole.find("#pragma once"))));
    std::string text;
    for (std::string line; std::getline(lines, line);)
        if (!line.starts_with("#pragma once") && !line.starts_with("#include \"") &&
            !line.starts_with("// NOLINT"))
            text += line + '\n';
    return text;
}

}  // namespace warptune
