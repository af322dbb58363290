#include "tuner/problem/node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/suggest.hpp"

namespace warptune {

void Node::fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", where, message));
}

const std::vector<Node>& Node::table() const {
    if (kind != Kind::table) fail(fmt::format("'{}' must be a table of keys and values", key));
    return children;
}

const std::vector<Node>& Node::list() const {
    if (kind != Kind::list) fail(fmt::format("'{}' must be a list, in square brackets", key));
    return children;
}

const std::string& Node::string() const {
    if (kind != Kind::value || !value.is_string()) fail(fmt::format("'{}' must be text, in quotes", key));
    return value.as_string();
}

std::size_t Node::one_of(const std::vector<std::string>& choices) const {
    const auto found = std::ranges::find(choices, string());
    if (found == choices.end())
        fail(fmt::format("'{}' must be one of {}, and is '{}'", key, fmt::join(choices, ", "), string()));
    return static_cast<std::size_t>(found - choices.begin());
}

bool Node::boolean() const {
    if (kind != Kind::value || !value.is_bool()) fail(fmt::format("'{}' must be true or false", key));
    return value.truthy();
}

double Node::number() const {
    const Value result = expression().evaluate({});
    if (!result.is_number()) fail(fmt::format("'{}' must be a number, not {}", key, result.brief()));
    return result.as_float();
}

Expression Node::expression() const {
    if (kind != Kind::value) fail(fmt::format("'{}' must be a number, or an expression in quotes", key));
    return Expression::parse(value.is_string() ? value.as_string() : value.repr(), where);
}

std::vector<Expression> Node::expressions() const {
    if (kind != Kind::list) return {expression()};
    std::vector<Expression> result;
    result.reserve(children.size());
    for (const Node& item : children) result.push_back(item.expression());
    return result;
}

const Node* Node::find(std::string_view name) const {
    const auto found = std::ranges::find(table(), name, &Node::key);
    return found == children.end() ? nullptr : &*found;
}

const Node& Node::at(std::string_view name) const {
    const Node* found = find(name);
    if (!found)
        fail(key.empty() ? fmt::format("'{}' is missing", name) : fmt::format("'{}' has no '{}'", key, name));
    return *found;
}

void Node::allow_only(const std::vector<std::string>& names) const {
    for (const Node& child : table()) {
        if (std::ranges::find(names, child.key) != names.end()) continue;
        std::string advice = did_you_mean(child.key, names);
        if (advice.empty()) advice = fmt::format("; the choices are: {}", fmt::join(names, ", "));
        child.fail(
            fmt::format("unknown key '{}'{}{}", child.key, key.empty() ? "" : " in '" + key + "'", advice));
    }
}

void Node::set(Node child) {
    erase(child.key);
    children.push_back(std::move(child));
}

void Node::erase(std::string_view name) {
    std::erase_if(children, [&](const Node& child) { return child.key == name; });
}

Node value_node(std::string key, Value value, std::string where) {
    return {.kind = Node::Kind::value,
            .key = std::move(key),
            .where = std::move(where),
            .value = std::move(value)};
}

void require_names(const Expression& expression, const std::vector<std::string>& known) {
    for (const std::string& name : expression.names()) {
        if (name == "pi" || name == "math.pi" || std::ranges::find(known, name) != known.end()) continue;
        std::string advice = did_you_mean(name, known);
        if (advice.empty())
            advice = known.empty() ? "; give it a value in [sizes]"
                                   : fmt::format("; the names known here are: {}", fmt::join(known, ", "));
        throw InputError(fmt::format("{}: unknown name '{}' in \"{}\"{}", expression.where(), name,
                                     expression.text(), advice));
    }
}

std::vector<std::string> names_of(const Scope& scope) {
    std::vector<std::string> names;
    for (const auto& [name, value] : scope) names.push_back(name);
    return names;
}

}  // namespace warptune
