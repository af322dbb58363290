// The subset of Python's expressions that problem files, T1 files and stored launch plans are written in.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/value.hpp"

namespace warptune {

struct ExpressionNode;

// Immutable and cheap to copy. A name may hold dots (`run.trials`, `gridDim.x`).
// Errors are InputErrors that start with the expression's `where` and underline the token.
class Expression {
public:
    using Replacements = std::map<std::string, Expression, std::less<>>;

    Expression();  // the constant 0
    explicit Expression(Value constant);
    Expression(std::shared_ptr<const ExpressionNode> root, std::string where);

    // `where` is a position such as "lookup.toml:12". It survives replace and simplify.
    static Expression parse(std::string_view text, std::string where = {});

    Value evaluate(const Scope& scope) const;
    std::int64_t evaluate_int(const Scope& scope) const;

    // Puts expressions in the place of names, all at once, and folds what has become constant.
    // `and`, `or` and `if` drop the side that a constant rules out. Identities such as x * 1 and x // 1
    // are tidied, on the assumption that the names which remain stand for integers.
    Expression replace(const Replacements& replacements) const;
    // The same with values. Names that `scope` lacks stay.
    Expression simplify(const Scope& scope) const;
    // Like simplify, but without the identities, so it is exact whatever the remaining names hold.
    Expression substitute(const Scope& scope) const;

    std::set<std::string> names() const;         // the free variables, without `pi`
    std::optional<Value> constant() const;       // if it is one
    std::optional<std::string> as_name() const;  // if it is one name and nothing else
    std::string text() const;                    // canonical; parses back to an equal expression
    const std::string& where() const { return where_; }
    const ExpressionNode& root() const { return *root_; }
    const std::shared_ptr<const ExpressionNode>& shared_root() const { return root_; }

    friend bool operator==(const Expression& a, const Expression& b) { return a.text() == b.text(); }

private:
    std::shared_ptr<const ExpressionNode> root_;
    std::string where_;
};

}  // namespace warptune
