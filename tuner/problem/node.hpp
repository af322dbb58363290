// A tree of values that remember where they were written: what every kind of problem file is read into.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression.hpp"

namespace warptune {

// The accessors throw an InputError that cites the entry when it is of another kind.
struct Node {
    enum class Kind { table, list, value };

    Kind kind = Kind::table;
    std::string key;    // in its table; an item of a list has the list's
    std::string where;  // "lookup.toml:14"
    Value value;
    std::vector<Node> children;  // in the file's order

    [[noreturn]] void fail(std::string_view message) const;

    const std::vector<Node>& table() const;
    const std::vector<Node>& list() const;
    const std::string& string() const;
    // The place of its text among those.
    std::size_t one_of(const std::vector<std::string>& choices) const;
    bool boolean() const;
    double number() const;  // or an expression without names
    // A number as it is, or a string parsed.
    Expression expression() const;
    // A list of expressions, or a single one.
    std::vector<Expression> expressions() const;

    const Node* find(std::string_view name) const;
    const Node& at(std::string_view name) const;
    // Refuses any other key, suggesting the nearest.
    void allow_only(const std::vector<std::string>& names) const;

    void set(Node child);
    void erase(std::string_view name);
};

Node value_node(std::string key, Value value, std::string where);

Node read_toml(const std::filesystem::path& file);

// Refuses a name in `expression` that is not among `known`, suggesting the nearest.
void require_names(const Expression& expression, const std::vector<std::string>& known);

std::vector<std::string> names_of(const Scope& scope);

}  // namespace warptune
