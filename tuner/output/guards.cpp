#include "tuner/output/guards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/expression/node.hpp"

namespace warptune {
namespace {

// Two integers below the first can be added. What might pass it is checked, as a double, against the second.
constexpr double safe_magnitude = 0x1p62;
constexpr double checked_magnitude = 1e18;

class GuardFinder {
    using Kind = ExpressionNode::Kind;

public:
    GuardFinder(const CppScope& scope, const std::function<double(const std::string&)>& magnitude)
        : scope_(scope), magnitude_(magnitude) {}

    Guards find(const ExpressionPtr& root) {
        guards_.magnitude = visit(root).magnitude;
        return guards_;
    }

private:
    struct Operand {
        std::string text;  // in parentheses
        bool real = false;
        bool constant = false;
        double magnitude = 0;
    };

    Operand visit(const ExpressionPtr& node) {
        if (node->kind == Kind::list) return {.magnitude = largest(visit_children(*node))};
        const Expression expression = Expression(node, "").substitute({});
        Operand result{.text = "(" + expression.text() + ")"};
        if (const std::optional<Value> value = expression.constant()) {
            result.constant = true;
            result.real = value->is_float();
            result.magnitude = value->is_number() ? std::fabs(value->as_float()) : 0;
            return result;
        }
        const CppValue::Kind kind = to_cpp(expression, scope_).kind;
        result.real = kind == CppValue::Kind::real;
        result.magnitude = magnitude_of(*node, result.real);
        if (kind == CppValue::Kind::boolean) result.magnitude = 1;
        return result;
    }

    // A child that `and`, `or` or `if` can skip needs its guards only where it is not skipped.
    std::vector<Operand> visit_children(const ExpressionNode& node) {
        const std::string outer = unless_;
        std::vector<Operand> operands;
        for (const ExpressionPtr& child : node.children) {
            operands.push_back(visit(child));
            if (node.kind == Kind::logical)
                unless_ += (node.op == Operator::logical_and ? "not " : "") + operands.back().text + " or ";
            if (node.kind == Kind::conditional)
                unless_ = outer + (operands.size() == 1 ? "not " : "") + operands[0].text + " or ";
        }
        unless_ = outer;
        return operands;
    }

    double magnitude_of(const ExpressionNode& node, bool real) {
        if (node.kind == Kind::name) return magnitude_(node.name);
        std::vector<Operand> operands = visit_children(node);
        const bool computes = node.kind == Kind::binary || node.kind == Kind::call ||
                              (node.kind == Kind::unary && node.op != Operator::logical_not);
        if (!computes) return largest(operands);
        guards_.computes = true;
        for (Operand& operand : operands)
            if (!real && !operand.constant && !operand.text.empty() &&
                (operand.real || operand.magnitude >= safe_magnitude))
                operand.magnitude = limit("float" + operand.text, safe_magnitude);
        if (node.kind == Kind::binary) return of_binary(node.op, operands[0], operands[1], real);
        if (node.name == "pow") return of_binary(Operator::power, operands[0], operands[1], real);
        if (node.name != "ceil_div") return largest(operands) + 1;
        const double quotient = of_binary(Operator::floor_divide, operands[0], operands[1], false);
        return operands[1].real ? limit(operands[0].text + " / " + operands[1].text, safe_magnitude)
                                : quotient;
    }

    double of_binary(Operator op, const Operand& a, const Operand& b, bool real) {
        const bool divides = op == Operator::divide || op == Operator::floor_divide || op == Operator::modulo;
        if (divides && !b.constant) require(b.text + " != 0");
        if (real) return 0;
        if ((op == Operator::shift_left || op == Operator::shift_right) && !b.constant)
            require("0 <= " + b.text + " < 63");
        const std::string as_real = fmt::format("float{} {} {}", a.text, syntax(op).spelling, b.text);
        switch (op) {
            case Operator::add:
            case Operator::subtract: return limit(as_real, a.magnitude + b.magnitude);
            case Operator::multiply: return limit(as_real, a.magnitude * b.magnitude);
            case Operator::power: return limit(as_real, std::pow(a.magnitude, b.magnitude));
            case Operator::shift_left:
                return limit(a.text + " * 2.0 ** " + b.text,
                             a.magnitude * std::exp2(std::min(b.magnitude, 62.0)));
            case Operator::floor_divide:
                return b.constant && b.magnitude >= 1 ? std::ceil(a.magnitude / b.magnitude) : a.magnitude;
            case Operator::modulo: return b.magnitude;
            case Operator::shift_right: return a.magnitude;
            default: return 2 * std::max(a.magnitude, b.magnitude);
        }
    }

    double limit(const std::string& as_real, double magnitude) {
        if (magnitude < safe_magnitude) return magnitude;
        require(fmt::format("abs({}) < {}", as_real, checked_magnitude));
        return checked_magnitude;
    }

    void require(const std::string& condition) {
        guards_.conditions.push_back(Expression::parse(unless_ + condition));
    }

    static double largest(const std::vector<Operand>& operands) {
        double most = 0;
        for (const Operand& operand : operands) most = std::max(most, operand.magnitude);
        return most;
    }

    const CppScope& scope_;
    const std::function<double(const std::string&)>& magnitude_;
    Guards guards_;
    std::string unless_;
};

}  // namespace

Guards find_guards(const Expression& expression, const CppScope& scope,
                   const std::function<double(const std::string&)>& magnitude) {
    return GuardFinder(scope, magnitude).find(expression.shared_root());
}

}  // namespace warptune
