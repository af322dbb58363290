#include "tuner/problem/t1_match.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace warptune {
namespace {

const OrderedArgument& declaration_of(const Node& entry, const Problem& problem) {
    return *std::ranges::find(*problem.ordered_arguments, entry.key, &OrderedArgument::key);
}

// Signs are not compared, and floats serve a float4: files in the field rely on both.
bool is_made_of(const Type& type, const OrderedArgument& declared) {
    if (!declared.scalar) return type.size_bytes == declared.size_bytes;
    return !type.fields.empty() && std::ranges::all_of(type.fields, [&](const Field& field) {
        return field.scalar == declared.scalar ||
               (!is_float(field.scalar) && !is_float(*declared.scalar) && field.scalar != Scalar::pointer &&
                size_bytes(field.scalar) == size_bytes(*declared.scalar));
    });
}

[[noreturn]] void refuse_type(const Node& entry, const OrderedArgument& declared, const std::string& actual) {
    entry.fail(fmt::format("'{}' is a {} of {}, but the kernel has {} there", entry.key,
                           entry.kind == Node::Kind::table ? "Vector" : "Scalar", declared.type, actual));
}

void match_symbol(Node& entry, const Problem& problem, Signature& signature) {
    if (std::ranges::find(signature.parameters, entry.key, &Parameter::name) != signature.parameters.end())
        entry.fail(fmt::format("'{}' names both a symbol and a parameter of the kernel; rename the parameter",
                               entry.key));
    // --data has changed only the argument.
    if (const Node* argument = problem.args.find(entry.key)) entry = *argument;
    const OrderedArgument& declared = declaration_of(entry, problem);
    SymbolType& symbol = signature.symbols.at(entry.key);
    if (!is_made_of(symbol.element, declared)) refuse_type(entry, declared, symbol.element.spelling);
    if (!declared.scalar) return;
    symbol.length *= static_cast<std::int64_t>(symbol.element.size_bytes / size_bytes(*declared.scalar));
    symbol.element = scalar_type(*declared.scalar);
}

void match_parameter(Node& entry, const OrderedArgument& declared, const Parameter& parameter,
                     Signature& signature) {
    const Type& type = parameter.type;
    const std::string actual = fmt::format("'{} {}'", type.spelling, parameter.name);
    const bool takes_buffer = type.is_plain() && type.fields.front().scalar == Scalar::pointer;
    if (takes_buffer != (entry.kind == Node::Kind::table)) refuse_type(entry, declared, actual);
    if (takes_buffer) {
        const auto pointee = signature.pointees.find(parameter.name);
        if (pointee == signature.pointees.end() ? !declared.scalar : !is_made_of(pointee->second, declared))
            refuse_type(entry, declared, actual);
        if (declared.scalar) signature.pointees[parameter.name] = scalar_type(*declared.scalar);
    } else if (!is_made_of(type, declared) || type.size_bytes != declared.size_bytes) {
        refuse_type(entry, declared, actual);
    } else if (!type.is_plain()) {
        Node fields{.where = entry.where};
        for (const Field& field : type.fields) fields.set(value_node(field.path, entry.value, entry.where));
        entry = std::move(fields);
    }
    entry.key = parameter.name;
}

}  // namespace

void match_ordered_arguments(Problem& problem, Signature& signature) {
    std::vector<Node>& given = problem.args.children;
    if (given.size() != signature.parameters.size()) {
        std::vector<std::string> names;
        for (const Parameter& parameter : signature.parameters) names.push_back(parameter.name);
        problem.args.fail(fmt::format("{} arguments are passed, but {} takes {}: {}", given.size(),
                                      problem.tuned.kernel, names.size(), fmt::join(names, ", ")));
    }
    for (Node& entry : problem.symbols.children) match_symbol(entry, problem, signature);
    for (std::size_t k = 0; k < given.size(); k++)
        match_parameter(given[k], declaration_of(given[k], problem), signature.parameters[k], signature);
}

}  // namespace warptune
