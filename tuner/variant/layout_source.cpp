#include "tuner/variant/layout_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "core/arguments.hpp"
#include "core/expression_cpp.hpp"
#include "core/input_error.hpp"
#include "tuner/variant/helper_text.hpp"

namespace warptune {
namespace {

const char* unit_type(const LayoutSpec& spec, const Buffer& buffer, std::size_t unit_bytes) {
    static const std::map<std::size_t, const char*> types{
        {1, "unsigned char"}, {2, "unsigned short"}, {4, "unsigned"}, {8, "uint2"}, {16, "uint4"}};
    if (!types.contains(unit_bytes) || buffer.element.size_bytes % unit_bytes != 0)
        throw InputError(
            fmt::format("{}: unit_bytes is {}; it must be 1, 2, 4, 8 or 16, and divide the {} bytes of {}",
                        spec.where, unit_bytes, buffer.element.size_bytes, buffer.element.spelling));
    return types.at(unit_bytes);
}

// Where the rows are the leading dimensions, their count needs no division.
Expression row_count(const Buffer& buffer, const Expression& units, const Expression& columns) {
    if (columns == Expression(static_cast<std::int64_t>(1))) return units;
    std::vector<Expression> leading = buffer.shape;
    if (product({product(leading), columns}) == units) return product(leading);
    leading.pop_back();
    if (product({product(leading), columns}) == units) return product(leading);
    return Expression::parse("units // columns").replace({{"units", units}, {"columns", columns}});
}

// A launcher's variable as a C++ parameter that hides none of the kernels' own.
std::string parameter_name(std::string name) {
    std::ranges::replace(name, '.', '_');
    for (const char* taken : {"from", "to", "first_row", "row_count", "index", "row", "column"})
        if (name == taken) name += '_';
    return name;
}

std::string code_of(const Layout& layout, const Expression& index, const char* unit) {
    std::string declared, passed;
    for (const Expression& argument : layout.arguments) {
        declared += ", long long " + parameter_name(*argument.as_name());
        passed += ", " + parameter_name(*argument.as_name());
    }
    const CppScope scope{.variable = [](const std::string& name) {
        return CppValue{name.starts_with("unit.") ? name.substr(5) : parameter_name(name),
                        CppValue::Kind::integer, true};
    }};
    std::string code = fmt::format(
        "namespace layout_{} {{\n\n// Where the {}-byte unit at `row` and `column` of the plain `{}` is "
        "kept.\n"
        "inline __host__ __device__ long long index(long long row, long long column{}) {{\n    return "
        "{};\n}}\n",
        layout.name, layout.unit_bytes, layout.buffer, declared, to_cpp(index, scope).code);
    for (const bool to_relaid : {true, false})
        code += fmt::format(
            "\n__global__ void {0}(const void* from, void* to, long long first_row, long long row_count{1}) "
            "{{\n"
            "    warptune_layout::move_units<{2}>(({3}*){4}, ({3}*){5}, first_row, row_count, {6},\n"
            "        [=](long long row, long long column) {{ return index(row, column{7}); }});\n}}\n",
            to_relaid ? "to_relaid" : "to_plain", declared, to_relaid, unit, to_relaid ? "from" : "to",
            to_relaid ? "to" : "from", to_cpp(layout.columns, scope).code, passed);
    return code + fmt::format("\n}}  // namespace layout_{}\n", layout.name);
}

}  // namespace

LayoutSource layout_source(const LayoutSpec& spec, const Call& call, const Scope& constants,
                           const Expression::Replacements& sizes) {
    const auto found = std::ranges::find(call.buffers, spec.buffer, &Buffer::name);
    const bool aliased = std::ranges::find(call.buffers, spec.buffer, &Buffer::same_as) != call.buffers.end();
    if (found == call.buffers.end() || found->place != Buffer::Place::pointer || !found->same_as.empty() ||
        aliased || found->lead_bytes != 0 || found->holds_pointers || is_reached_indirectly(call, *found))
        throw InputError(fmt::format(
            "{}: '{}' must be a pointer argument that shares its memory with no other, and has no offset",
            spec.where, spec.buffer));
    const Buffer& buffer = *found;
    Layout layout{.name = spec.name, .buffer = buffer.name, .unit_bytes = buffer.element.size_bytes};
    if (spec.unit_bytes) layout.unit_bytes = spec.unit_bytes->simplify(constants).evaluate_int(call.sizes);
    const char* unit = unit_type(spec, buffer, layout.unit_bytes);

    const auto per_element = static_cast<std::int64_t>(buffer.element.size_bytes / layout.unit_bytes);
    const Expression units = product({product(buffer.shape), Expression(per_element)});
    const Expression columns =
        spec.columns.value_or(per_element > 1 ? Expression(per_element) : buffer.shape.back())
            .simplify(constants);
    const Expression length = spec.length.value_or(units).simplify(constants);
    const std::int64_t unit_count = units.evaluate_int(call.sizes);
    const std::int64_t column_count = columns.evaluate_int(call.sizes);
    if (column_count < 1 || unit_count % column_count != 0 || length.evaluate_int(call.sizes) < unit_count)
        throw InputError(fmt::format("{}: '{}' has {} units; columns must divide that, and length be no less",
                                     spec.where, buffer.name, unit_count));
    layout.rows = row_count(buffer, units, columns).replace(sizes);
    layout.columns = columns.replace(sizes);
    layout.length = length.replace(sizes);

    // Renamed, in case the kernel has an argument called row or column.
    Expression::Replacements replacements = sizes;
    for (const std::string name : {"row", "column"}) replacements[name] = Expression::parse("unit." + name);
    const Expression index = spec.index.simplify(constants).replace(replacements);
    std::set<std::string> used = index.names();
    used.merge(layout.columns.names());
    for (const std::string& name : used)
        if (!name.starts_with("unit.")) layout.arguments.push_back(Expression::parse(name));

    const std::string scope = fmt::format("layout_{}::", layout.name);
    layout.index_function = scope + "index";
    layout.to_relaid.name = scope + "to_relaid";
    layout.to_plain.name = scope + "to_plain";
    return {layout, code_of(layout, index, unit)};
}

std::string layouts_text(const std::vector<LayoutSource>& layouts) {
    std::string text = layouts.empty() ? "" : helper_text("layout.cuh");
    for (const LayoutSource& layout : layouts) text += "\n" + layout.code;
    return text;
}

}  // namespace warptune
