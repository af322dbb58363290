// Walks an expression's tree to its value.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/expression.hpp"
#include "core/expression/operations.hpp"

namespace warptune {

// Null for a name that it does not have.
using NameLookup = std::function<const Value*(const std::string& name)>;

// Throws InputErrors that start with `where` and underline the token. `scope` is only for suggestions.
Value evaluate_node(const ExpressionNode& node, const NameLookup& lookup, Work& work,
                    const std::string& where, const Scope& scope = {});

// Expression::evaluate, for several expressions that share one limit on their steps.
Value evaluate_within(Work& work, const Expression& expression, const Scope& scope);

// Nothing if it uses a name or fails.
std::optional<Value> fold_node(const ExpressionNode& node, Work& work);

std::string unknown_name_message(const std::string& name, const Scope& scope);

}  // namespace warptune
