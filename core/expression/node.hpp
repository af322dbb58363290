// The tree behind an Expression, and the table of its operators.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace warptune {

inline constexpr std::size_t max_expression_bytes = std::size_t{1} << 18;
inline constexpr std::size_t max_expression_depth = 200;

// From the loosest binding to the tightest.
enum class Precedence {
    conditional,
    any_of,
    all_of,
    negation,
    comparison,
    bit_or,
    bit_xor,
    bit_and,
    shift,
    sum,
    product,
    sign,
    power,
    atom
};

inline Precedence tighter(Precedence binding) {
    return static_cast<Precedence>(static_cast<int>(binding) + 1);
}

enum class Operator {
    logical_or,
    logical_and,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    in,
    not_in,
    bit_or,
    bit_xor,
    bit_and,
    shift_left,
    shift_right,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    logical_not,
    negate,
    plus,
    invert
};

struct OperatorSyntax {
    std::string_view spelling;
    Precedence binding;
};

const OperatorSyntax& syntax(Operator op);

// A token's place in the text it was parsed from. Nodes that were never text have none.
struct TextSpan {
    std::shared_ptr<const std::string> text;
    std::size_t offset = 0;
    std::size_t length = 0;
};

struct ExpressionNode;
using ExpressionPtr = std::shared_ptr<const ExpressionNode>;

struct ExpressionNode {
    enum class Kind {
        constant,       // value
        name,           // name
        unary,          // op, one child
        binary,         // op, two children
        logical,        // op, two or more children
        comparison,     // `comparisons` stand between the children
        conditional,    // children: condition, then, else
        list,           // children
        index,          // children: list, position
        call,           // name, children
        comprehension,  // children: the clauses, then the element
        for_clause,     // name, one child
        if_clause       // one child
    };

    Kind kind = Kind::constant;
    TextSpan span;
    std::vector<ExpressionPtr> children;
    Operator op = Operator::add;
    std::vector<Operator> comparisons;
    std::string name;
    Value value;
    std::size_t depth = 1;
    std::size_t count = 1;  // of nodes, itself included

    const ExpressionNode& operator[](std::size_t child) const { return *children[child]; }
};

// Sets depth and count, and refuses a tree too large to walk by recursion. Every node is made here.
ExpressionPtr make_node(ExpressionNode node, const std::string& where);
ExpressionPtr make_constant(Value value, TextSpan span = {});

[[noreturn]] void fail_at(const std::string& where, const TextSpan& span, std::string_view problem);

// `pi`, which is a constant only where the scope has nothing of that name.
bool names_pi(std::string_view name);
// Includes `pi`.
std::set<std::string> free_names(const ExpressionNode& node);
std::string expression_text(const ExpressionNode& node);

}  // namespace warptune
