// Substitution, constant folding and the tidying of identities.
#include <algorithm>
#include <array>

#include "core/expression.hpp"
#include "core/expression/evaluate.hpp"

namespace warptune {
namespace {

using NodeKind = ExpressionNode::Kind;

bool yields_bool(const ExpressionNode& node) {
    switch (node.kind) {
        case NodeKind::constant: return node.value.is_bool();
        case NodeKind::comparison: return true;
        case NodeKind::unary: return node.op == Operator::logical_not;
        case NodeKind::logical:
            return std::ranges::all_of(node.children, [](const auto& child) { return yields_bool(*child); });
        default: return false;
    }
}

// Given that its names hold integers.
bool yields_integer(const ExpressionNode& node) {
    static constexpr std::array<std::string_view, 6> rounding{"ceil_div", "int",   "floor",
                                                              "ceil",     "round", "len"};
    const auto all_from = [&node](std::ptrdiff_t first) {
        return std::all_of(node.children.begin() + first, node.children.end(),
                           [](const auto& child) { return yields_integer(*child); });
    };
    switch (node.kind) {
        case NodeKind::constant: return node.value.is_int();
        case NodeKind::name: return !names_pi(node.name);
        case NodeKind::unary: return node.op != Operator::logical_not && all_from(0);
        case NodeKind::binary:
            return node.op != Operator::divide && node.op != Operator::power && all_from(0);
        case NodeKind::conditional: return all_from(1);
        case NodeKind::call:
            if (node.name == "min" || node.name == "max" || node.name == "abs") return all_from(0);
            return std::ranges::find(rounding, node.name) != rounding.end();
        default: return false;
    }
}

std::optional<std::int64_t> integer_constant(const ExpressionNode& node) {
    if (node.kind != NodeKind::constant || !node.value.is_int()) return std::nullopt;
    return node.value.as_int();
}

// Whether `x op right` is x for every integer x.
bool right_identity(Operator op, std::int64_t right) {
    switch (op) {
        case Operator::multiply:
        case Operator::floor_divide:
        case Operator::power: return right == 1;
        case Operator::divide:
        case Operator::modulo:
        case Operator::bit_and: return false;
        default: return right == 0;
    }
}

class Replacer {
public:
    Replacer(const Expression::Replacements& replacements, const std::string& where, bool identities)
        : where_(where), identities_(identities) {
        for (const auto& [name, expression] : replacements) visible_[name] = expression.shared_root();
    }

    ExpressionPtr rewrite(const ExpressionPtr& node) {
        if (node->kind == NodeKind::constant) return node;
        if (node->kind == NodeKind::name) {
            const auto found = visible_.find(node->name);
            if (found == visible_.end()) return node;
            const ExpressionPtr& put = found->second;
            return put->kind == NodeKind::constant ? make_constant(put->value, node->span) : put;
        }
        if (node->kind == NodeKind::comprehension) return tidy(rewrite_comprehension(*node));
        ExpressionNode copy = *node;
        for (ExpressionPtr& child : copy.children) child = rewrite(child);
        return tidy(std::move(copy));
    }

private:
    // A loop variable hides a replacement of its name, and is renamed where it would capture one.
    ExpressionNode rewrite_comprehension(ExpressionNode node) {
        const auto outer = visible_;
        std::set<std::string> incoming;
        for (const auto& entry : outer) incoming.merge(free_names(*entry.second));
        for (ExpressionPtr& child : node.children) {
            if (child->kind != NodeKind::for_clause && child->kind != NodeKind::if_clause) {
                child = rewrite(child);
                continue;
            }
            ExpressionNode clause = *child;
            clause.children[0] = rewrite(clause.children[0]);
            if (clause.kind == NodeKind::for_clause) bind(clause, incoming);
            child = make_node(std::move(clause), where_);
        }
        visible_ = outer;
        return node;
    }

    void bind(ExpressionNode& clause, std::set<std::string>& incoming) {
        const std::string old_name = clause.name;
        visible_.erase(old_name);
        if (!incoming.contains(old_name)) return;
        const auto taken = [&](const std::string& name) {
            return incoming.contains(name) ||
                   (clause.span.text && clause.span.text->find(name) != std::string::npos);
        };
        while (taken(clause.name)) clause.name += '_';
        incoming.insert(clause.name);
        visible_[old_name] =
            make_node({.kind = NodeKind::name, .span = clause.span, .name = clause.name}, where_);
    }

    // The node's children are tidy already.
    ExpressionPtr tidy(ExpressionNode node) {
        const bool foldable =
            node.kind == NodeKind::comprehension || std::ranges::all_of(node.children, [](const auto& child) {
                return child->kind == NodeKind::constant;
            });
        if (auto value = foldable ? fold_node(node, work_) : std::nullopt) {
            return make_constant(*std::move(value), node.span);
        }
        ExpressionPtr shorter = shortened(node);
        return shorter ? shorter : make_node(std::move(node), where_);
    }

    // Null if the node stays, in which case it may have lost children.
    ExpressionPtr shortened(ExpressionNode& node) {
        switch (node.kind) {
            case NodeKind::conditional:
                if (node[0].kind != NodeKind::constant) return nullptr;
                return node.children[node[0].value.truthy() ? 1 : 2];
            case NodeKind::logical: return shortened_logical(node);
            case NodeKind::binary: return identities_ ? shortened_binary(node) : nullptr;
            case NodeKind::index: {
                const auto at = integer_constant(node[1]);
                const auto size = node[0].kind == NodeKind::list ? std::ssize(node[0].children) : 0;
                if (!at || *at < -size || *at >= size) return nullptr;
                return node[0].children[static_cast<std::size_t>((*at + size) % size)];
            }
            case NodeKind::call:
                if (!identities_ || node.name != "ceil_div" || node.children.size() != 2) return nullptr;
                return integer_constant(node[1]) == 1 && yields_integer(node[0]) ? node.children[0] : nullptr;
            default: return nullptr;
        }
    }

    static ExpressionPtr shortened_logical(ExpressionNode& node) {
        const bool decisive = node.op == Operator::logical_or;
        std::vector<ExpressionPtr> kept;
        for (const ExpressionPtr& child : node.children) {
            const bool constant = child->kind == NodeKind::constant;
            const bool decides = constant && child->value.truthy() == decisive;
            if (!constant || decides || &child == &node.children.back()) kept.push_back(child);
            if (decides) break;
        }
        node.children = std::move(kept);
        // `x and True` is not x where x is 5, but it is where x is a bool.
        if (node.children.size() > 1 && node.children.back()->kind == NodeKind::constant &&
            yields_bool(node)) {
            if (node.children.back()->value.truthy() == decisive) return node.children.back();
            node.children.pop_back();
        }
        return node.children.size() == 1 ? node.children[0] : nullptr;
    }

    ExpressionPtr shortened_binary(const ExpressionNode& node) {
        const auto left = integer_constant(node[0]);
        const auto right = integer_constant(node[1]);
        if (left.has_value() == right.has_value() || !yields_integer(node[left ? 1 : 0])) return nullptr;
        if (right && right_identity(node.op, *right)) return node.children[0];
        if (left && node.op == Operator::add && *left == 0) return node.children[1];
        if (left && node.op == Operator::multiply && *left == 1) return node.children[1];
        return right ? merged_constants(node, *right) : nullptr;
    }

    // x + 32 - 1 becomes x + 31, and x * 4 * 8 becomes x * 32.
    ExpressionPtr merged_constants(const ExpressionNode& node, std::int64_t outer) {
        const ExpressionNode& left = node[0];
        const auto inner = left.kind == NodeKind::binary ? integer_constant(left[1]) : std::nullopt;
        const auto small = [](std::int64_t number) { return number > INT32_MIN && number < INT32_MAX; };
        if (!inner || !small(*inner) || !small(outer)) return nullptr;
        ExpressionNode merged = left;
        if (node.op == Operator::multiply && left.op == Operator::multiply) {
            merged.children[1] = make_constant(*inner * outer);
        } else if (syntax(node.op).binding == Precedence::sum && syntax(left.op).binding == Precedence::sum) {
            const std::int64_t total =
                (left.op == Operator::add ? *inner : -*inner) + (node.op == Operator::add ? outer : -outer);
            merged.op = total < 0 ? Operator::subtract : Operator::add;
            merged.children[1] = make_constant(total < 0 ? -total : total);
        } else {
            return nullptr;
        }
        return tidy(std::move(merged));
    }

    const std::string& where_;
    bool identities_;
    std::map<std::string, ExpressionPtr> visible_;
    Work work_;
};

Expression::Replacements constants_for(const ExpressionNode& root, const Scope& scope) {
    Expression::Replacements replacements;
    for (const std::string& name : free_names(root)) {
        if (const auto found = scope.find(name); found != scope.end())
            replacements.emplace(name, found->second);
    }
    return replacements;
}

}  // namespace

Expression Expression::replace(const Replacements& replacements) const {
    return {Replacer(replacements, where_, true).rewrite(root_), where_};
}

Expression Expression::simplify(const Scope& scope) const {
    return replace(constants_for(*root_, scope));
}

Expression Expression::substitute(const Scope& scope) const {
    return {Replacer(constants_for(*root_, scope), where_, false).rewrite(root_), where_};
}

}  // namespace warptune
