#include "core/expression/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <utility>

#include "core/input_error.hpp"
#include "core/suggest.hpp"

namespace warptune {
namespace {

class Evaluator {
    using Kind = ExpressionNode::Kind;

public:
    Evaluator(const NameLookup& lookup, Work& work, const Scope& scope)
        : lookup_(lookup), work_(work), scope_(scope) {}

    // The node that an exception is about.
    const ExpressionNode& current() const { return *current_; }

    Value evaluate(const ExpressionNode& node) {
        const ExpressionNode* parent = std::exchange(current_, &node);
        work_.spend(1);
        Value value = dispatch(node);
        if (value.is_string()) work_.read(value);  // strings are copied
        current_ = parent;
        return value;
    }

private:
    Value dispatch(const ExpressionNode& node) {
        switch (node.kind) {
            case Kind::name: return variable(node.name);
            case Kind::unary: return apply_unary(node.op, evaluate(node[0]));
            case Kind::binary:
            case Kind::index: return pair(node);
            case Kind::logical: return logical(node);
            case Kind::comparison: return comparison(node);
            case Kind::conditional: return evaluate(node[evaluate(node[0]).truthy() ? 1 : 2]);
            case Kind::list: return checked_list(children(node));
            case Kind::call: return call(node);
            case Kind::comprehension: return comprehension(node);
            default: return node.value;
        }
    }

    Value variable(const std::string& name) const {
        const auto local = std::find_if(locals_.rbegin(), locals_.rend(),
                                        [&](const auto& entry) { return entry.first == name; });
        if (local != locals_.rend()) return *local->second;
        if (const Value* value = lookup_(name)) return *value;
        if (names_pi(name)) return std::numbers::pi;
        throw InputError(unknown_name_message(name, scope_));
    }

    Value pair(const ExpressionNode& node) {
        const Value a = evaluate(node[0]);
        const Value b = evaluate(node[1]);
        return node.kind == Kind::index ? apply_index(a, b) : apply_binary(node.op, a, b, work_);
    }

    Value logical(const ExpressionNode& node) {
        for (std::size_t i = 0; i + 1 < node.children.size(); i++) {
            Value value = evaluate(node[i]);
            if (value.truthy() == (node.op == Operator::logical_or)) return value;
        }
        return evaluate(*node.children.back());
    }

    bool comparison(const ExpressionNode& node) {
        Value left = evaluate(node[0]);
        for (std::size_t i = 0; i < node.comparisons.size(); i++) {
            Value right = evaluate(node[i + 1]);
            if (!apply_comparison(node.comparisons[i], left, right, work_)) return false;
            left = std::move(right);
        }
        return true;
    }

    Value::List children(const ExpressionNode& node) {
        Value::List values;
        values.reserve(node.children.size());
        for (const ExpressionPtr& child : node.children) values.push_back(evaluate(*child));
        return values;
    }

    // Lists share their items, so a small one can stand for more than could ever be printed.
    Value checked_list(Value::List items) {
        Value list(std::move(items));
        work_.make(static_cast<double>(work_.read(list)));
        return list;
    }

    Value call(const ExpressionNode& node) {
        const BuiltIn* function = find_built_in(node.name, node.children.size());
        if (!function) throw InputError(unknown_function_message(node.name));
        return function->apply(children(node), work_);
    }

    Value comprehension(const ExpressionNode& node) {
        Value::List items;
        run_clauses(node, 0, items);
        return checked_list(std::move(items));
    }

    void run_clauses(const ExpressionNode& node, std::size_t at, Value::List& items) {
        const ExpressionNode& clause = node[at];
        if (at + 1 == node.children.size()) {
            items.push_back(evaluate(clause));
            work_.spend(2);  // so that the limit on steps bounds the memory too
        } else if (clause.kind == Kind::if_clause) {
            if (evaluate(clause[0]).truthy()) run_clauses(node, at + 1, items);
        } else {
            const Value source = evaluate(clause[0]);
            for (const Value& item : source.as_list()) {
                locals_.emplace_back(clause.name, &item);
                run_clauses(node, at + 1, items);
                locals_.pop_back();
            }
        }
    }

    const NameLookup& lookup_;
    Work& work_;
    const Scope& scope_;
    const ExpressionNode* current_ = nullptr;
    std::vector<std::pair<std::string_view, const Value*>> locals_;
};

}  // namespace

Value evaluate_node(const ExpressionNode& node, const NameLookup& lookup, Work& work,
                    const std::string& where, const Scope& scope) {
    Evaluator evaluator(lookup, work, scope);
    try {
        return evaluator.evaluate(node);
    } catch (const InputError& error) {
        fail_at(where, evaluator.current().span, error.what());
    }
}

Value evaluate_within(Work& work, const Expression& expression, const Scope& scope) {
    const auto lookup = [&scope](const std::string& name) {
        const auto found = scope.find(name);
        return found == scope.end() ? nullptr : &found->second;
    };
    return evaluate_node(expression.root(), lookup, work, expression.where(), scope);
}

std::optional<Value> fold_node(const ExpressionNode& node, Work& work) {
    if (node.kind == ExpressionNode::Kind::constant) return node.value;
    if (!free_names(node).empty()) return std::nullopt;
    try {
        return evaluate_node(node, [](const std::string&) { return nullptr; }, work, {});
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::string unknown_name_message(const std::string& name, const Scope& scope) {
    std::vector<std::string> names;
    names.reserve(scope.size());
    for (const auto& entry : scope) names.push_back(entry.first);
    return fmt::format("unknown name '{}'{}", name, did_you_mean(name, names));
}

}  // namespace warptune
