#include "core/expression_cpp.hpp"

#include <numbers>
#include <utility>

#include "core/expression/cpp_code.hpp"
#include "core/expression/evaluate.hpp"
#include "core/input_error.hpp"

namespace warptune {
namespace {

// An int that is not a literal could overflow in the caller's arithmetic.
CppCode for_caller(const CppCode& code) {
    return code.is_boolean() || code.literal ? code : cpp_wide(code);
}

class CppWriter {
    using Kind = ExpressionNode::Kind;

public:
    explicit CppWriter(const CppScope& scope) : scope_(scope) {}

    // The node that an exception is about.
    const ExpressionNode& current() const { return *current_; }

    CppCode write(const ExpressionNode& node) {
        const ExpressionNode* parent = std::exchange(current_, &node);
        const auto constant = fold_node(node, work_);
        CppCode code = constant ? cpp_literal(*constant) : dispatch(node);
        current_ = parent;
        return code;
    }

private:
    CppCode dispatch(const ExpressionNode& node) {
        switch (node.kind) {
            case Kind::name: return variable(node.name);
            case Kind::unary:
                return cpp_unary(node.op, node.op == Operator::logical_not && node[0].kind == Kind::logical
                                              ? truth(node[0])
                                              : write(node[0]));
            case Kind::binary: return binary(node);
            case Kind::logical: return logical(node);
            case Kind::comparison: return comparison(node);
            case Kind::conditional: return conditional(node);
            case Kind::call: return call(node);
            default: throw InputError("a list has no C++ form, except in 'x in [1, 2]'");
        }
    }

    // In order, because the scope may number the generators that it is asked for.
    std::vector<CppCode> children(const ExpressionNode& node) {
        std::vector<CppCode> codes;
        codes.reserve(node.children.size());
        for (const ExpressionPtr& child : node.children) codes.push_back(write(*child));
        return codes;
    }

    CppCode variable(const std::string& name) const {
        if (const auto value = scope_.variable ? scope_.variable(name) : std::nullopt)
            return cpp_from_scope(*value);
        if (names_pi(name)) return cpp_literal(std::numbers::pi);
        throw InputError(unknown_name_message(name, {}));
    }

    CppCode binary(const ExpressionNode& node) {
        const std::vector<CppCode> sides = children(node);
        if (node.op >= Operator::divide && node.op <= Operator::modulo && sides[1].literal == 0) {
            throw InputError("division by zero");
        }
        return cpp_binary(node.op, sides[0], sides[1]);
    }

    CppCode truth(const ExpressionNode& node) {
        if (node.kind != Kind::logical) return cpp_truth(write(node));
        CppCode code = truth(node[0]);
        for (std::size_t i = 1; i < node.children.size(); i++)
            code = cpp_logical(node.op, code, truth(node[i]));
        return code;
    }

    // Python's `and` and `or` give one of their operands, which need not be a bool.
    CppCode logical(const ExpressionNode& node) {
        const std::vector<CppCode> operands = children(node);
        CppCode code = operands.back();
        for (auto a = operands.rbegin() + 1; a != operands.rend(); ++a) {
            if (a->is_boolean() && code.is_boolean()) {
                code = cpp_logical(node.op, *a, code);
            } else {
                code = node.op == Operator::logical_and ? cpp_choice(cpp_truth(*a), code, *a)
                                                        : cpp_choice(cpp_truth(*a), *a, code);
            }
        }
        return code;
    }

    CppCode conditional(const ExpressionNode& node) {
        const CppCode condition = truth(node[0]);
        if (condition.literal) return write(node[*condition.literal ? 1 : 2]);
        const CppCode then = write(node[1]);
        return cpp_choice(condition, then, write(node[2]));
    }

    CppCode comparison(const ExpressionNode& node) {
        std::optional<CppCode> chain;
        CppCode left = write(node[0]);
        for (std::size_t i = 0; i < node.comparisons.size(); i++) {
            const Operator op = node.comparisons[i];
            CppCode link;
            if (op >= Operator::in && i + 1 == node.comparisons.size()) {
                link = membership(op == Operator::in, left, node[i + 1]);
            } else {
                CppCode right = write(node[i + 1]);
                if (op >= Operator::in) throw InputError("'in' needs a list");
                link = cpp_compare(op, left, right);
                left = std::move(right);
            }
            chain = chain ? cpp_logical(Operator::logical_and, *chain, link) : link;
        }
        return *chain;
    }

    std::vector<CppCode> list_items(const ExpressionNode& list) {
        const auto constant = fold_node(list, work_);
        if (!constant && list.kind != Kind::list) throw InputError("expected a list such as [1, 2]");
        if (!constant) return children(list);
        std::vector<CppCode> items;
        for (const Value& item : constant->as_list()) items.push_back(cpp_literal(item));
        return items;
    }

    CppCode membership(bool inside, const CppCode& item, const ExpressionNode& list) {
        std::optional<CppCode> code;
        for (const CppCode& choice : list_items(list)) {
            const CppCode test = cpp_compare(inside ? Operator::equal : Operator::not_equal, item, choice);
            code =
                code ? cpp_logical(inside ? Operator::logical_or : Operator::logical_and, *code, test) : test;
        }
        return code.value_or(cpp_literal(!inside));
    }

    CppCode call(const ExpressionNode& node) {
        if (find_built_in(node.name, node.children.size())) {
            const bool of_list = (node.name == "min" || node.name == "max") && node[0].kind == Kind::list &&
                                 node.children.size() == 1 && !node[0].children.empty();
            return cpp_built_in(node.name, children(of_list ? node[0] : node));
        }
        std::vector<CppValue> arguments;
        for (const CppCode& child : children(node)) {
            const CppCode argument = for_caller(child);
            arguments.push_back({argument.operand(Precedence::sign), argument.kind, argument.non_negative});
        }
        const auto result = scope_.function ? scope_.function(node.name, arguments) : std::nullopt;
        if (!result) throw InputError(unknown_function_message(node.name));
        return cpp_from_scope(*result);
    }

    const CppScope& scope_;
    const ExpressionNode* current_ = nullptr;
    Work work_;
};

}  // namespace

CppValue to_cpp(const Expression& expression, const CppScope& scope) {
    CppWriter writer(scope);
    try {
        const CppCode code = for_caller(writer.write(expression.root()));
        return {code.code, code.kind, code.non_negative};
    } catch (const InputError& error) {
        // The scope's own errors may carry the position already.
        const std::string& where = expression.where();
        const bool placed = !where.empty() && std::string_view(error.what()).starts_with(where);
        fail_at(placed ? "" : where, writer.current().span, error.what());
    }
}

}  // namespace warptune
