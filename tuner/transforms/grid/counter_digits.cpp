#include "tuner/transforms/grid/counter_digits.hpp"

#include <algorithm>
#include <bit>

namespace warptune {
namespace {

class DigitReader {
public:
    using Node = syntax::Node;

    DigitReader(const KernelTree& tree, GridLoop& grid)
        : tree_(tree), variables_(tree.variables()), grid_(grid), body_(*grid.loop.body) {}

    std::optional<CounterDigit> read_atom(const syntax::Atom& atom, const Node& use) {
        std::size_t first_pointer = body_.end;
        bool runs_in_order = true;
        walk(body_, [&](const Node& node) {
            runs_in_order &= node.form != Node::Form::label && node.kind != Node::Kind::lambda;
            if (node.type != syntax::none && tree_.type_of(node).kind == syntax::Type::Kind::pointer)
                first_pointer = std::min(first_pointer, node.begin);
        });
        if (!runs_in_order || !atom.node || !is_wide(*atom.node)) return std::nullopt;
        if (atom.kind != syntax::Atom::Kind::variable) return read(*atom.node);
        // The address may have been worked out before its use, so the variable must have settled by then.
        const syntax::Variable& variable = variables_.all().at(atom.at);
        const bool has_settled = &variable == grid_.loop.counter || only_value(variables_, variable) ||
                                 std::ranges::all_of(variable.changes, [&](const Node* change) {
                                     return change->end <= first_pointer;
                                 });
        return has_settled ? value_at(variable, use.begin) : std::nullopt;
    }

private:
    // It holds any digit of a counter that is below 2^31.
    bool is_wide(const Node& node) const {
        return node.type != syntax::none && is_integer(tree_.type_of(node)) &&
               tree_.type_of(node).size_bytes >= 4;
    }

    void require(std::string_view text, const Expression& a, const Expression& b = Expression()) {
        grid_.conditions.push_back(formula(text, {{"a", a}, {"b", b}}));
    }

    std::optional<Expression> argument(const Node& node) {
        const std::optional<LaunchValue> value = launch_value(tree_, {0, &node});
        if (!value) return std::nullopt;
        std::ranges::copy(value->conditions, std::back_inserter(grid_.conditions));
        return value->value;
    }

    std::optional<CounterDigit> read(const Node& node) {
        constexpr int most_nodes = 400;
        if (!is_wide(node) || !is_within(node, body_) || ++nodes_ > most_nodes) return std::nullopt;
        switch (node.kind) {
            case Node::Kind::implicit:
            case Node::Kind::parentheses:
            case Node::Kind::cast: return read(node.children[0]);
            case Node::Kind::name: {
                const syntax::Variable* variable = variables_.find(node);
                return variable ? value_at(*variable, node.begin) : std::nullopt;
            }
            case Node::Kind::binary:
                if (is_assignment(node)) return std::nullopt;
                return combined(read(node.children[0]), node.text, node.children[1]);
            default: return std::nullopt;
        }
    }

    // As in `int rest = i; x = rest % width; rest /= width;`, where one block holds all of its changes.
    std::optional<CounterDigit> value_at(const syntax::Variable& variable, std::size_t position) {
        if (&variable == grid_.loop.counter) return CounterDigit{};
        if (variable.escapes || variable.is_parameter) return std::nullopt;
        const Node* home = tree_.parent(*tree_.parent(*variable.declaration));
        const Node* block = variable.changes.empty() ? home : tree_.parent(*variable.changes[0]);
        const Node* last = nullptr;
        for (const Node* change : variable.changes) {
            if (tree_.parent(*change) != block || block->form != Node::Form::block ||
                !is_within(*block, body_) || !is_assignment(*change) || position >= block->end)
                return std::nullopt;
            if (change->end <= position) last = change;
        }
        if (!last) {
            const std::vector<Node>& initialiser = variable.declaration->children;
            return block == home && !initialiser.empty() ? read(initialiser[0]) : std::nullopt;
        }
        if (last->text == "=") return read(last->children[1]);
        return combined(value_at(variable, last->begin), last->text.substr(0, last->text.size() - 1),
                        last->children[1]);
    }

    std::optional<CounterDigit> combined(const std::optional<CounterDigit>& left, const std::string& sign,
                                         const Node& right) {
        if (!left) return std::nullopt;
        const std::optional<Expression> by =
            sign == "-" ? subtracted_divisor(*left, right) : divisor(sign, right);
        if (!by) return std::nullopt;
        require("a >= 1", *by);
        const Expression edge = formula("a * b", {{"a", left->low}, {"b", *by}});
        if (sign == "/" || sign == ">>") return CounterDigit{edge, left->high};
        if (left->high) require("a % b == 0", *left->high, edge);
        return CounterDigit{left->low, edge};
    }

    std::optional<Expression> divisor(const std::string& sign, const Node& right) {
        std::optional<Expression> value = argument(right);
        if (sign == "/" || sign == "%") return value;
        const std::optional<Value> known = value ? value->constant() : std::nullopt;
        if (!known) return std::nullopt;
        const std::int64_t bits = known->as_int();
        if (sign == ">>" && bits < 31) return Expression(std::int64_t{1} << bits);
        if (sign == "&" && std::has_single_bit(static_cast<std::uint64_t>(bits) + 1))
            return Expression(bits + 1);
        return std::nullopt;
    }

    // The d of `left - left / d * d`.
    std::optional<Expression> subtracted_divisor(const CounterDigit& left, const Node& right) {
        Expression factor(1);
        const Node* rest = &stripped(right);
        while (rest->kind == Node::Kind::binary && rest->text == "*") {
            const std::optional<Expression> second = argument(rest->children[1]);
            const std::optional<Expression> known = second ? second : argument(rest->children[0]);
            if (!known) return std::nullopt;
            factor = formula("a * b", {{"a", factor}, {"b", *known}});
            rest = &stripped(rest->children[second ? 0 : 1]);
        }
        const std::optional<CounterDigit> quotient = read(*rest);
        if (!quotient || quotient->high != left.high) return std::nullopt;
        require("a == b", quotient->low, formula("a * b", {{"a", left.low}, {"b", factor}}));
        return factor;
    }

    const KernelTree& tree_;
    const syntax::Variables& variables_;
    GridLoop& grid_;
    const Node& body_;
    int nodes_ = 0;
};

}  // namespace

std::optional<CounterDigit> counter_digit(const KernelTree& tree, const syntax::Atom& atom,
                                          const syntax::Node& use, GridLoop& grid) {
    return DigitReader(tree, grid).read_atom(atom, use);
}

// The digits' ends cut the counter into pieces, if each divides the next. A digit is then a sum of pieces.
std::vector<AddressPart> parts_of_digits(const std::vector<std::pair<CounterDigit, Expression>>& digits,
                                         const Scope& tuned, GridLoop& grid) {
    std::vector<Expression> cuts{Expression(1)};
    for (const auto& [digit, stride_bytes] : digits)
        for (const Expression& cut : {digit.low, digit.high.value_or(digit.low)})
            if (std::ranges::count(cuts, cut) == 0) cuts.push_back(cut);
    std::ranges::stable_sort(cuts, {}, [&](const Expression& cut) { return cut.evaluate_int(tuned); });
    grid.conditions.push_back(formula("end <= 2147483648", {{"end", grid.end}}));

    std::vector<AddressPart> parts;
    for (auto cut = cuts.begin(); cut != cuts.end(); ++cut) {
        const bool is_last = cut + 1 == cuts.end();
        const Expression::Replacements ends{{"low", *cut}, {"high", is_last ? grid.end : cut[1]}};
        AddressPart& part = parts.emplace_back();
        part.most = formula(is_last ? "max(high - 1, 0) // low" : "high // low - 1", ends);
        if (!is_last && cut != cuts.begin()) grid.conditions.push_back(formula("high % low == 0", ends));
        for (const auto& [digit, stride_bytes] : digits)
            if (std::ranges::find(cuts, digit.low) <= cut &&
                (!digit.high || cut < std::ranges::find(cuts, *digit.high)))
                part.stride_bytes =
                    formula(digit.low == *cut ? "sum + stride" : "sum + stride * (cut // low)",
                            {{"sum", part.stride_bytes},
                             {"stride", stride_bytes},
                             {"cut", *cut},
                             {"low", digit.low}});
    }
    return parts;
}

}  // namespace warptune
