#include "core/expression/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/input_error.hpp"

namespace warptune {
namespace {

bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

std::size_t characters_in(std::string_view text) {
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

// Two lines: the text around the token, and carets under it.
std::string underlined(const TextSpan& span) {
    constexpr std::size_t context = 60;
    const std::string_view text = *span.text;
    const std::size_t length = std::min(span.length, context);
    std::size_t from = span.offset - std::min(span.offset, context);
    std::size_t to = std::min(text.size(), span.offset + length + context);
    while (from < span.offset && continues_character(text[from])) from++;
    while (to > span.offset && to < text.size() && continues_character(text[to])) to--;

    std::string shown(text.substr(from, to - from));
    std::ranges::replace_if(
        shown, [](unsigned char c) { return c < ' '; }, ' ');
    const std::string_view lead = from > 0 ? "..." : "";
    const std::string indent(lead.size() + characters_in(text.substr(from, span.offset - from)), ' ');
    const std::string carets(std::max<std::size_t>(1, characters_in(text.substr(span.offset, length))), '^');
    return fmt::format("\n    {}{}{}\n    {}{}", lead, shown, to < text.size() ? "..." : "", indent, carets);
}

void collect_names(const ExpressionNode& node, std::vector<std::string_view>& bound,
                   std::set<std::string>& names) {
    using enum ExpressionNode::Kind;
    if (node.kind == name && std::ranges::find(bound, node.name) == bound.end()) names.insert(node.name);
    const std::size_t outer = bound.size();
    for (const ExpressionPtr& child : node.children) {
        collect_names(*child, bound, names);
        if (child->kind == for_clause) bound.emplace_back(child->name);
    }
    bound.resize(outer);
}

Precedence binding_of(const ExpressionNode& node) {
    using enum ExpressionNode::Kind;
    switch (node.kind) {
        case constant:
            return node.value.is_number() && std::signbit(node.value.as_float()) &&
                           std::isfinite(node.value.as_float())
                       ? Precedence::sign
                       : Precedence::atom;
        case unary:
        case binary:
        case logical: return syntax(node.op).binding;
        case comparison: return Precedence::comparison;
        case conditional: return Precedence::conditional;
        default: return Precedence::atom;
    }
}

std::string operand_text(const ExpressionNode& node, Precedence least) {
    return binding_of(node) < least ? "(" + expression_text(node) + ")" : expression_text(node);
}

std::string joined_text(const ExpressionNode& node, std::string_view separator, Precedence least) {
    std::string text;
    for (const ExpressionPtr& child : node.children) {
        if (!text.empty()) text += separator;
        text += operand_text(*child, least);
    }
    return text;
}

std::string unary_text(const ExpressionNode& node) {
    const std::string operand = operand_text(node[0], binding_of(node));
    // The parser reads a minus before a number as part of it.
    const bool bare_number = node.op == Operator::negate && node[0].kind == ExpressionNode::Kind::constant;
    return std::string(syntax(node.op).spelling) + (bare_number ? "(" + operand + ")" : operand);
}

std::string binary_text(const ExpressionNode& node) {
    const auto [spelling, binding] = syntax(node.op);
    const bool power = node.op == Operator::power;
    return fmt::format("{} {} {}", operand_text(node[0], power ? Precedence::atom : binding), spelling,
                       operand_text(node[1], power ? Precedence::sign : tighter(binding)));
}

std::string comparison_text(const ExpressionNode& node) {
    std::string text = operand_text(node[0], Precedence::bit_or);
    for (std::size_t i = 0; i < node.comparisons.size(); i++) {
        text += fmt::format(" {} {}", syntax(node.comparisons[i]).spelling,
                            operand_text(node[i + 1], Precedence::bit_or));
    }
    return text;
}

std::string comprehension_text(const ExpressionNode& node) {
    std::string text = expression_text(*node.children.back());
    for (std::size_t i = 0; i + 1 < node.children.size(); i++) text += " " + expression_text(node[i]);
    return "[" + text + "]";
}

}  // namespace

const OperatorSyntax& syntax(Operator op) {
    using enum Precedence;
    // In the order of Operator.
    static constexpr std::array<OperatorSyntax, 26> table{{{"or", any_of},     {"and", all_of},
                                                           {"<", comparison},  {"<=", comparison},
                                                           {">", comparison},  {">=", comparison},
                                                           {"==", comparison}, {"!=", comparison},
                                                           {"in", comparison}, {"not in", comparison},
                                                           {"|", bit_or},      {"^", bit_xor},
                                                           {"&", bit_and},     {"<<", shift},
                                                           {">>", shift},      {"+", sum},
                                                           {"-", sum},         {"*", product},
                                                           {"/", product},     {"//", product},
                                                           {"%", product},     {"**", power},
                                                           {"not ", negation}, {"-", sign},
                                                           {"+", sign},        {"~", sign}}};
    return table[static_cast<std::size_t>(op)];
}

ExpressionPtr make_node(ExpressionNode node, const std::string& where) {
    node.depth = node.count = 1;
    for (const ExpressionPtr& child : node.children) {
        node.depth = std::max(node.depth, child->depth + 1);
        node.count += child->count;
    }
    // Clauses nest as they run.
    if (node.kind == ExpressionNode::Kind::comprehension) node.depth += node.children.size();
    if (node.depth > max_expression_depth) {
        fail_at(where, node.span,
                fmt::format("the expression is over {} operations deep; simplify it", max_expression_depth));
    }
    if (node.count > max_expression_bytes) fail_at(where, node.span, "the expression grows too large");
    return std::make_shared<const ExpressionNode>(std::move(node));
}

ExpressionPtr make_constant(Value value, TextSpan span) {
    return make_node({.span = std::move(span), .value = std::move(value)}, {});
}

void fail_at(const std::string& where, const TextSpan& span, std::string_view problem) {
    throw InputError(fmt::format("{}{}{}{}", where, where.empty() ? "" : ": ", problem,
                                 span.text ? underlined(span) : ""));
}

bool names_pi(std::string_view name) {
    return name == "pi" || name == "math.pi";
}

std::set<std::string> free_names(const ExpressionNode& node) {
    std::vector<std::string_view> bound;
    std::set<std::string> names;
    collect_names(node, bound, names);
    return names;
}

std::string expression_text(const ExpressionNode& node) {
    using enum ExpressionNode::Kind;
    switch (node.kind) {
        case constant: return node.value.repr();
        case name: return node.name;
        case unary: return unary_text(node);
        case binary: return binary_text(node);
        case logical:
            return joined_text(node, fmt::format(" {} ", syntax(node.op).spelling),
                               tighter(binding_of(node)));
        case comparison: return comparison_text(node);
        case conditional:
            return fmt::format("{} if {} else {}", operand_text(node[1], Precedence::any_of),
                               operand_text(node[0], Precedence::any_of), expression_text(node[2]));
        case list: return "[" + joined_text(node, ", ", Precedence::conditional) + "]";
        case index: return operand_text(node[0], Precedence::atom) + "[" + expression_text(node[1]) + "]";
        case call: return node.name + "(" + joined_text(node, ", ", Precedence::conditional) + ")";
        case comprehension: return comprehension_text(node);
        case for_clause: return "for " + node.name + " in " + operand_text(node[0], Precedence::any_of);
        case if_clause: return "if " + operand_text(node[0], Precedence::any_of);
    }
    return {};
}

}  // namespace warptune
