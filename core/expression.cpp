#include "core/expression.hpp"

#include "core/expression/evaluate.hpp"
#include "core/input_error.hpp"

namespace warptune {

Expression::Expression() : Expression(Value(0)) {}

Expression::Expression(Value constant) : root_(make_constant(std::move(constant))) {}

Expression::Expression(ExpressionPtr root, std::string where)
    : root_(std::move(root)), where_(std::move(where)) {}

Value Expression::evaluate(const Scope& scope) const {
    Work work;
    return evaluate_within(work, *this, scope);
}

std::int64_t Expression::evaluate_int(const Scope& scope) const {
    const Value value = evaluate(scope);
    try {
        return value.as_int();
    } catch (const InputError& error) {
        const bool divides = root_->kind == ExpressionNode::Kind::binary && root_->op == Operator::divide;
        fail_at(where_, root_->span,
                error.what() + std::string(divides ? "; '//' rounds down and ceil_div(a, b) rounds up" : ""));
    }
}

std::set<std::string> Expression::names() const {
    std::set<std::string> names = free_names(*root_);
    std::erase_if(names, names_pi);
    return names;
}

std::optional<Value> Expression::constant() const {
    if (root_->kind != ExpressionNode::Kind::constant) return std::nullopt;
    return root_->value;
}

std::optional<std::string> Expression::as_name() const {
    if (root_->kind != ExpressionNode::Kind::name) return std::nullopt;
    return root_->name;
}

std::string Expression::text() const {
    return expression_text(*root_);
}

}  // namespace warptune
