// A T1 file's Arguments, as [args] and [symbols].
#include <fmt/format.h>

#include <algorithm>

#include "tuner/problem/t1_reader.hpp"

namespace warptune::t1 {
namespace {

constexpr std::size_t max_arguments = 4096;

struct ElementType {
    std::optional<Scalar> scalar;  // none for "custom"
    std::int64_t lanes = 1;

    bool is_integer() const { return scalar && !is_float(*scalar); }
};

ElementType read_type(const Node& entry) {
    static const std::map<std::string, Scalar> scalars{
        {"bool", Scalar::boolean}, {"int8", Scalar::i8},   {"uint8", Scalar::u8},   {"int16", Scalar::i16},
        {"uint16", Scalar::u16},   {"int32", Scalar::i32}, {"uint32", Scalar::u32}, {"int64", Scalar::i64},
        {"uint64", Scalar::u64},   {"half", Scalar::f16},  {"float", Scalar::f32},  {"double", Scalar::f64},
        {"int", Scalar::i32},      {"uint", Scalar::u32}};
    const std::string& name = entry.string();
    if (name == "custom") return {};
    for (const auto& [stem, scalar] : scalars) {
        if (name == stem) return {scalar};
        for (const int lanes : {2, 4, 8, 16})
            if (is_float(scalar) && name == stem + std::to_string(lanes)) return {scalar, lanes};
    }
    entry.fail(fmt::format("{} is not a T1 type, such as int32, uint8, half, float, float4, double or custom",
                           entry.value.brief()));
}

// One buffer serves every configuration, so a param stands for the list of all its values.
std::int64_t read_size(const Node& entry, const Translation& translation) {
    std::string text = translation.resolve(entry).text();
    Scope values;
    for (const Knob& param : translation.params) {
        const std::string all = param.name + ".values";
        for (const char* function : {"max(", "min(", "len(", "sum("}) {
            const std::string call = function + param.name + ")";
            for (std::size_t at = 0; (at = text.find(call, at)) != std::string::npos;)
                text.replace(at, call.size(), function + all + ")");
        }
        values[all] = param.values;
        if (param.values.size() == 1) values[param.name] = param.values.front();
    }
    const Expression size = Expression::parse(text, entry.where);
    for (const Knob& param : translation.params)
        if (param.values.size() > 1 && size.names().contains(param.name))
            entry.fail(
                fmt::format("a Size must serve every configuration; write max({0}) for '{0}'", param.name));
    const Value count = size.evaluate(values);
    if (!count.is_number() || !(count.as_float() >= 1 && count.as_float() < 1e15))
        entry.fail(fmt::format("the Size is {}; it must be a number from 1 to 1e15", count.brief()));
    return static_cast<std::int64_t>(count.as_float());
}

// A hash of i, from 0 to below 1. The generators would not do: they draw by the buffer's name, and a symbol
// must get the same data as the argument that it is a copy of.
std::string random_fraction(std::int64_t seed) {
    const std::uint64_t start = static_cast<std::uint64_t>(seed) * 0x9E3779B97F4A7C15 >> 33;
    std::string bits = fmt::format("((i + {}) % 2**31)", start);
    for (const int factor : {1'597'334'677, 1'540'483'477, 668'265'261})
        bits = fmt::format("(({0} ^ {0} >> 15) * {1} % 2**31)", bits, factor);
    return bits + " / 2**31";
}

std::string random_fill(const Node& entry, const ElementType& type, std::size_t position,
                        const Translation& translation) {
    const Node* seed = entry.find("RandomSeed");
    const std::string fraction = random_fraction(seed ? seed->expression().evaluate_int({})
                                                      : -1 - static_cast<std::int64_t>(position));
    const Node* most = entry.find("FillValue");
    if (!most && type.is_integer())
        entry.fail(
            "Random integers need a FillValue, which is the largest to draw: invented indices time a "
            "different kernel");
    const std::string top = most ? translation.resolve(*most).text() : "1";
    return type.is_integer() ? fmt::format("floor({} * (({}) + 1))", fraction, top)
                             : fmt::format("{} * ({})", fraction, top);
}

// Nothing for an output that is to start as poison.
std::optional<Node> read_contents(const Node& entry, const ElementType& type, std::size_t position,
                                  const Translation& translation) {
    const std::string kind = choice(entry, "FillType", {"Constant", "Random", "Generator", "BinaryRaw"},
                                    entry.find("FillValue") ? "Constant" : "");
    if (kind.empty()) return std::nullopt;
    if (kind == "Random")
        return value_node("fill", random_fill(entry, type, position, translation), entry.where);
    const Node& source = entry.at(kind == "Constant" ? "FillValue" : "DataSource");
    if (kind == "BinaryRaw") return value_node("file", source.string(), source.where);
    Expression fill = translation.resolve(source);
    if (type.lanes > 1) fill = fill.replace({{"i", Expression::parse(fmt::format("i // {}", type.lanes))}});
    return value_node("fill", fill.text(), source.where);
}

Node buffer_node(const Node& entry, const ElementType& type, std::size_t position,
                 const Translation& translation) {
    Node buffer{.where = entry.where};
    const Node* size = entry.find("Size");
    const std::optional<Node> contents = read_contents(entry, type, position, translation);
    if (contents) buffer.set(*contents);
    if (size)
        buffer.set(value_node("shape", read_size(*size, translation) * type.lanes, size->where));
    else if (entry.at("MemoryType").string() == "Symbol" && !buffer.find("file"))
        buffer.set(value_node("shape", type.lanes, entry.where));
    else if (!buffer.find("file"))
        entry.fail("a Vector needs a Size");
    return buffer;
}

Node scalar_node(const Node& entry, const Translation& translation) {
    choice(entry, "FillType", {"Constant"}, "");
    const Node& value = entry.at("FillValue");
    return value_node("", translation.resolve(value).text(), value.where);
}

std::size_t element_bytes(const Node& entry, const ElementType& type) {
    if (type.scalar) return size_bytes(*type.scalar) * static_cast<std::size_t>(type.lanes);
    const Node& size = entry.at("TypeSize");
    const std::int64_t bytes = size.expression().evaluate_int({});
    if (bytes < 1) size.fail(fmt::format("the TypeSize is {}; it must be at least 1", bytes));
    return static_cast<std::size_t>(bytes);
}

}  // namespace

void read_arguments(const Node& kernel, Translation& translation) {
    const Node* given = kernel.find("Arguments");
    Node args{.key = "args", .where = given ? given->where : kernel.where};
    Node symbols{.key = "symbols", .where = args.where};
    const std::vector<Node> entries = items(kernel, "Arguments");
    if (entries.size() > max_arguments) args.fail(fmt::format("over {} arguments", max_arguments));
    for (std::size_t position = 0; position < entries.size(); position++) {
        const Node& entry = entries[position];
        translation.expect_keys(
            entry, {"Name", "Type", "Size", "TypeSize", "FillType", "FillValue", "DataSource", "RandomSeed",
                    "AccessType", "MemoryType", "MemType", "Output"});
        // What a kernel writes is learnt from its code, and all of that is compared.
        choice(entry, "AccessType", {"ReadOnly", "WriteOnly", "ReadWrite"}, "");
        const std::string memory = choice(entry, "MemoryType", {"Scalar", "Vector", "Local", "Symbol"}, "");
        if (memory.empty()) entry.fail("an argument needs a MemoryType: Scalar, Vector, Local or Symbol");
        const ElementType type = read_type(entry.at("Type"));
        const std::size_t bytes = element_bytes(entry, type);
        if (memory == "Local") {
            translation.local_bytes.push_back(Expression::parse(
                fmt::format("({}) * {}", translation.resolve(entry.at("Size")).text(), bytes), entry.where));
            continue;
        }
        const bool is_symbol =
            memory == "Symbol" || choice(entry, "MemType", {"Constant", "Global"}, "") == "Constant";
        Node node = memory == "Scalar" ? scalar_node(entry, translation)
                                       : buffer_node(entry, type, position, translation);
        node.key = is_symbol || entry.find("Name") ? entry.at("Name").string() : "";
        if (is_symbol && (symbols.find(node.key) || args.find(node.key)))
            entry.fail(fmt::format("there are two arguments named '{}'", node.key));
        if (node.key.empty() || args.find(node.key) || symbols.find(node.key))
            node.key += fmt::format("#{}", position + 1);
        if (is_symbol) symbols.children.push_back(node);
        if (memory != "Symbol") args.children.push_back(node);
        translation.result.arguments.push_back({node.key, entry.at("Type").string(), type.scalar, bytes});
    }
    translation.result.root.set(std::move(args));
    translation.result.root.set(std::move(symbols));
}

}  // namespace warptune::t1
