#include "tuner/generator/fill_source.hpp"

#include <fmt/format.h>

#include "core/arguments.hpp"
#include "core/expression_cpp.hpp"
#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "tuner/variant/helper_text.hpp"

namespace warptune {
namespace {

using CppKind = CppValue::Kind;

// Where a field's draws come from: each scalar of the buffer has its own place in its field's stream.
struct Draws {
    std::string stream;
    std::string position;
    std::string count;
    bool is_integer;
};

CppScope size_scope(const Scope& sizes) {
    return {.variable = [&sizes](const std::string& name) -> std::optional<CppValue> {
        if (name == "i") return CppValue{"i", CppKind::integer, true};
        const auto size = sizes.find(name);
        if (size == sizes.end()) return std::nullopt;
        return CppValue{"sizes." + name, size->second.is_float() ? CppKind::real : CppKind::integer,
                        size->second.as_float() >= 0};
    }};
}

std::optional<CppValue> generator_call(const std::string& name, const std::vector<CppValue>& given,
                                       const Draws& draws, int ordinal, const Expression& fill) {
    const std::string start =
        fmt::format("0x{}ull + sizes.warptune_redraw, {}",
                    hash_text(fmt::format("{} {}", draws.stream, ordinal)).substr(0, 16), draws.position);
    const bool takes_none = name == "normal" || name == "permutation";
    if (!takes_none && name != "uniform" && name != "sorted_unique") return std::nullopt;
    if (!(given.empty() && takes_none) && (given.size() != 2 || name == "permutation"))
        throw InputError(fmt::format("{}: {} takes {}", fill.where(), name,
                                     name == "permutation" ? "no arguments" : "two arguments"));

    if (name == "permutation")
        return CppValue{fmt::format("permutation({}, {})", start, draws.count), CppKind::integer, true};
    const std::string bounds = given.empty() ? "0, 1" : fmt::format("{}, {}", given[0].code, given[1].code);
    if (name == "normal") return CppValue{fmt::format("normal({}, {})", start, bounds), CppKind::real};
    const bool non_negative = given[0].non_negative && given[1].non_negative;
    if (name == "sorted_unique")
        return CppValue{fmt::format("sorted_unique({}, {}, {})", start, draws.count, bounds),
                        CppKind::integer, non_negative};
    if (draws.is_integer && given[0].kind != CppKind::real && given[1].kind != CppKind::real)
        return CppValue{fmt::format("uniform_integer({}, {})", start, bounds), CppKind::integer,
                        non_negative};
    return CppValue{fmt::format("uniform_real({}, {})", start, bounds), CppKind::real, non_negative};
}

CppValue fill_value(const Expression& fill, const Scope& sizes, const Draws& draws) {
    const CppScope plain = size_scope(sizes);
    int ordinal = 0;
    return to_cpp(fill, {.variable =
                             [&](const std::string& name) {
                                 auto value = plain.variable(name);
                                 return value ? value : generator_call(name, {}, draws, ordinal++, fill);
                             },
                         .function =
                             [&](const std::string& name, const std::vector<CppValue>& given) {
                                 return generator_call(name, given, draws, ordinal++, fill);
                             }});
}

// Catches, for a fill that is just a range, the mistakes that the device would turn into odd data.
void check_range(const Expression& fill, const Field& field, std::int64_t count, const Scope& sizes) {
    const std::string text = fill.text();
    const bool unique = text.starts_with("sorted_unique(");
    if (!unique && !text.starts_with("uniform(")) return;
    Value::List ends;
    try {
        const Value pair = Expression::parse(text.substr(text.find('('))).evaluate(sizes);
        if (pair.is_list()) ends = pair.as_list();
    } catch (const InputError&) {
        return;  // the ends depend on i, or the call is part of a larger expression
    }
    if (ends.size() != 2) return;
    try {
        const double range = ends[1].as_float() - ends[0].as_float();
        if (range < 0) throw InputError("its first end is above its second");
        if (unique && range + 1 < static_cast<double>(count))
            throw InputError(fmt::format("it has {:.0f} values for {} elements", range + 1, count));
        for (const Value& end : ends)
            if (end.is_int()) encode(field.scalar, end);
    } catch (const InputError& error) {
        throw InputError(
            fmt::format("{}: the fill \"{}\" cannot work: {}", fill.where(), text, error.what()));
    }
}

std::string stored_value(Scalar scalar, const CppValue& value) {
    if (scalar == Scalar::f16) return fmt::format("half_bits(static_cast<float>({}))", value.code);
    if (scalar == Scalar::bf16) return fmt::format("bfloat16_bits(static_cast<float>({}))", value.code);
    // Through long long, a real number that is out of range wraps as an integer does.
    if (value.kind == CppKind::real && !is_float(scalar) && scalar != Scalar::boolean)
        return fmt::format("static_cast<{}>(static_cast<long long>({}))", cpp_name(scalar), value.code);
    return fmt::format("static_cast<{}>({})", cpp_name(scalar), value.code);
}

std::string field_statements(const Call& call, const Buffer& buffer) {
    std::map<std::string, std::size_t> totals, seen;
    std::size_t covered_bytes = 0;
    for (const Field& field : buffer.element.fields) {
        totals[field.path] += field.count;
        covered_bytes += field.count * size_bytes(field.scalar);
    }
    std::string code;
    if (covered_bytes < buffer.element.size_bytes)
        code +=
            fmt::format("        for (int j = 0; j < {}; j++) element[j] = 0;\n", buffer.element.size_bytes);

    const std::string elements = to_cpp(product(buffer.shape), size_scope(call.sizes)).code;
    for (const Field& field : buffer.element.fields) {
        const Expression& fill = buffer.fills.at(buffer.fills.contains(field.path) ? field.path : "");
        const std::size_t total = totals[field.path];
        const std::size_t before = std::exchange(seen[field.path], seen[field.path] + field.count);
        const std::string j = field.count > 1 ? " + j" : "";
        const Draws draws{.stream = fmt::format("{} {} {}", call.data_seed, buffer.name, field.path),
                          .position = total == 1 ? "i" : fmt::format("i * {} + {}{}", total, before, j),
                          .count = total == 1 ? elements : fmt::format("({}) * {}", elements, total),
                          .is_integer = !is_float(field.scalar)};
        check_range(fill, field, length(buffer, call.sizes) * static_cast<std::int64_t>(total), call.sizes);
        const std::size_t scalar_bytes = size_bytes(field.scalar);
        const bool aligned =
            field.offset_bytes % scalar_bytes == 0 && buffer.element.size_bytes % scalar_bytes == 0;
        code += fmt::format("        {}put{}(element + {}{}, {});\n",
                            field.count > 1 ? fmt::format("for (int j = 0; j < {}; j++) ", field.count) : "",
                            aligned ? "" : "_unaligned", field.offset_bytes,
                            field.count > 1 ? fmt::format(" + j * {}", scalar_bytes) : "",
                            stored_value(field.scalar, fill_value(fill, call.sizes, draws)));
    }
    return code;
}

}  // namespace

std::string fill_kernel_name(std::size_t buffer_index) {
    return fmt::format("warptune_fill::fill_{}", buffer_index);
}

std::string fill_source(const Call& call) {
    std::string code = helper_text("fill.cuh") + "\nnamespace warptune_fill {\n\nstruct Sizes {\n";
    for (const auto& [name, value] : call.sizes)
        code += fmt::format("    {} {};\n", value.is_float() ? "double" : "long long", name);
    code += "    long long warptune_redraw;\n};\n";
    const std::vector<const Buffer*> buffers = buffers_and_regions(call);
    for (std::size_t index = 0; index < buffers.size(); index++) {
        const Buffer& buffer = *buffers[index];
        if (buffer.fills.empty()) continue;
        code += fmt::format(
            "\n// {}\n__global__ void fill_{}(Span span, Sizes sizes) {{\n"
            "    for_each_element(span, {}, [&](long long i, unsigned char* element) {{\n{}    }});\n}}\n",
            buffer.name, index, buffer.element.size_bytes, field_statements(call, buffer));
    }
    return code + "\n}  // namespace warptune_fill\n";
}

}  // namespace warptune
