// Evaluates the expression of an #if.
#pragma once

#include <functional>

#include "tuner/source/token.hpp"

namespace warptune {

struct ConditionQueries {
    std::function<bool(const Token&)> is_defined;
    std::function<bool(TokenSpan)> has_include;  // takes what stands between the parentheses
    std::function<bool(TokenSpan)> has_feature;  // takes all of `__has_builtin(x)` or its like
};

// `tokens` have their macros expanded. Throws InputError, citing `place`, if they are no integer expression.
bool evaluate_condition(TokenSpan tokens, const ConditionQueries& queries, SourcePlace place);

}  // namespace warptune
