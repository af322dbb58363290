// Expression::parse, by precedence climbing.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/expression.hpp"
#include "core/expression/lexer.hpp"

namespace warptune {
namespace {

// What to write instead, for those who think in C.
std::string_view python_spelling_advice(std::string_view token) {
    if (token == "&&") return "; write 'and'";
    if (token == "||") return "; write 'or'";
    if (token == "!") return "; write 'not'";
    if (token == "?") return "; write 'a if condition else b'";
    if (token == "=") return "; write '==' to compare";
    return "";
}

class ExpressionParser {
    using Kind = ExpressionNode::Kind;

public:
    ExpressionParser(std::string_view text, const std::string& where)
        : where_(where), tokens_(expression_tokens(text, where)) {}

    ExpressionPtr whole() {
        ExpressionPtr root = parse();
        if (peek().spelling == ",") root = sequence({.kind = Kind::list, .children = {root}}, "");
        if (peek().kind != ExpressionToken::Kind::end) unexpected("an operator");
        return root;
    }

private:
    const ExpressionToken& peek(std::size_t ahead = 0) const {
        return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
    }

    const ExpressionToken& take() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }

    bool accept(std::string_view spelling) {
        if (peek().spelling != spelling) return false;
        take();
        return true;
    }

    void expect(std::string_view spelling) {
        if (!accept(spelling)) unexpected(spelling.empty() ? "a comma" : fmt::format("'{}'", spelling));
    }

    [[noreturn]] void unexpected(std::string_view wanted) const {
        const ExpressionToken& token = peek();
        const std::string found =
            token.spelling.empty() ? "the end" : Value(std::string(token.spelling)).brief();
        fail_at(
            where_, token.span,
            fmt::format("expected {}, found {}{}", wanted, found, python_spelling_advice(token.spelling)));
    }

    ExpressionPtr made(ExpressionNode node) const { return make_node(std::move(node), where_); }

    std::optional<Operator> peek_operator(Operator first, Operator last) const {
        for (auto op = first; op <= last; op = static_cast<Operator>(static_cast<int>(op) + 1)) {
            if (syntax(op).spelling == peek().spelling) return op;
        }
        return std::nullopt;
    }

    std::optional<Operator> peek_infix() const {
        if (peek().spelling == "not" && peek(1).spelling == "in") return Operator::not_in;
        return peek_operator(Operator::logical_or, Operator::power);
    }

    ExpressionPtr parse(Precedence least = Precedence::conditional) {
        // Parentheses nest without deepening the tree, and printing adds at most a pair a level.
        if (++nesting_ > 2 * max_expression_depth) {
            fail_at(where_, peek().span, "the expression is nested too deep; simplify it");
        }
        ExpressionPtr left = prefixed(least);
        for (auto op = peek_infix(); op && syntax(*op).binding >= least; op = peek_infix()) {
            left = infix(std::move(left), *op);
        }
        if (least == Precedence::conditional && peek().spelling == "if") left = conditional(std::move(left));
        nesting_--;
        return left;
    }

    ExpressionPtr conditional(ExpressionPtr then) {
        ExpressionNode node{.kind = Kind::conditional, .span = take().span};
        node.children = {parse(Precedence::any_of), std::move(then)};
        expect("else");
        node.children.push_back(parse());
        return made(std::move(node));
    }

    ExpressionPtr infix(ExpressionPtr left, Operator op) {
        const Precedence binding = syntax(op).binding;
        ExpressionNode node{
            .kind = Kind::binary, .span = peek().span, .children = {std::move(left)}, .op = op};
        if (binding > Precedence::comparison) {
            take();
            node.children.push_back(parse(op == Operator::power ? Precedence::sign : tighter(binding)));
            return made(std::move(node));
        }
        node.kind = binding == Precedence::comparison ? Kind::comparison : Kind::logical;
        for (auto link = peek_infix(); link && syntax(*link).binding == binding; link = peek_infix()) {
            next_ += *link == Operator::not_in ? 2 : 1;
            if (node.kind == Kind::comparison) node.comparisons.push_back(*link);
            node.children.push_back(parse(tighter(binding)));
        }
        return made(std::move(node));
    }

    ExpressionPtr prefixed(Precedence least) {
        const bool negation = peek().spelling == "not" && least <= Precedence::negation;
        const auto op = negation ? Operator::logical_not : peek_operator(Operator::negate, Operator::invert);
        if (!op) return indexed();
        const TextSpan& span = take().span;
        if (op == Operator::negate && peek().kind == ExpressionToken::Kind::number &&
            peek(1).spelling != "**") {
            return make_constant(number_value(take(), true, where_), span);
        }
        return made({.kind = Kind::unary, .span = span, .children = {parse(syntax(*op).binding)}, .op = *op});
    }

    ExpressionPtr indexed() {
        ExpressionPtr node = atom();
        while (peek().spelling == "[") {
            node = made({.kind = Kind::index, .span = take().span, .children = {node, parse()}});
            expect("]");
        }
        return node;
    }

    ExpressionPtr atom() {
        const ExpressionToken& token = peek();
        if (token.kind == ExpressionToken::Kind::number) {
            return make_constant(number_value(take(), false, where_), token.span);
        }
        if (token.kind == ExpressionToken::Kind::string)
            return make_constant(string_value(take()), token.span);
        if (accept("True") || accept("true")) return make_constant(true, token.span);
        if (accept("False") || accept("false")) return make_constant(false, token.span);
        if (accept("[")) return sequence({.kind = Kind::list, .span = token.span}, "]");
        if (accept("(")) return parenthesised(token.span);
        ExpressionNode node{.kind = Kind::name, .span = token.span, .name = identifier("a value")};
        if (!accept("(")) return made(std::move(node));
        node.kind = Kind::call;
        if (node.name.starts_with("math.")) node.name.erase(0, 5);
        return sequence(std::move(node), ")");
    }

    std::string identifier(std::string_view wanted) {
        // Only the keywords that C++ reserves too, so that any kernel argument can be named.
        static constexpr std::array<std::string_view, 6> reserved{"and", "or", "not", "if", "else", "for"};
        if (peek().kind != ExpressionToken::Kind::word ||
            std::ranges::find(reserved, peek().spelling) != reserved.end()) {
            unexpected(wanted);
        }
        return std::string(take().spelling);
    }

    ExpressionPtr parenthesised(const TextSpan& span) {
        ExpressionNode tuple{.kind = Kind::list, .span = span};
        if (peek().spelling != ")") {
            ExpressionPtr first = parse();
            if (accept(")")) return first;
            tuple.children.push_back(std::move(first));
        }
        return sequence(std::move(tuple), ")");
    }

    // The rest of a list or of a call's arguments, whose first item may have been read.
    ExpressionPtr sequence(ExpressionNode node, std::string_view close) {
        if (node.children.empty() && peek().spelling != close) node.children.push_back(parse());
        if (peek().spelling == "for") {
            node.children = {comprehension(node.children[0])};
            expect(close);
            return node.kind == Kind::list ? node.children[0] : made(std::move(node));
        }
        while (accept(",") && peek().spelling != close) node.children.push_back(parse());
        expect(close);
        return made(std::move(node));
    }

    ExpressionPtr comprehension(ExpressionPtr element) {
        ExpressionNode node{.kind = Kind::comprehension, .span = peek().span};
        while (peek().spelling == "for" || peek().spelling == "if") {
            ExpressionNode clause{.kind = Kind::if_clause, .span = peek().span};
            if (take().spelling == "for") {
                clause.kind = Kind::for_clause;
                clause.name = identifier("a name");
                expect("in");
            }
            clause.children = {parse(Precedence::any_of)};
            node.children.push_back(made(std::move(clause)));
        }
        node.children.push_back(std::move(element));
        return made(std::move(node));
    }

    const std::string& where_;
    std::vector<ExpressionToken> tokens_;
    std::size_t next_ = 0;
    std::size_t nesting_ = 0;
};

}  // namespace

Expression Expression::parse(std::string_view text, std::string where) {
    ExpressionPtr root = ExpressionParser(text, where).whole();
    return {std::move(root), std::move(where)};
}

}  // namespace warptune
