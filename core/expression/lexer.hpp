// Cuts an expression's text into tokens.
#pragma once

#include <string>
#include <string_view>

#include "core/expression/node.hpp"

namespace warptune {

// Keywords are words like any other: the parser tells them by their position, so `in` can be a name.
struct ExpressionToken {
    enum class Kind { word, symbol, number, string, end };
    Kind kind = Kind::end;
    std::string_view spelling;
    TextSpan span;
};

// The last token is `end`. Spellings point into the spans' text.
std::vector<ExpressionToken> expression_tokens(std::string_view text, const std::string& where);

// The sign is passed in because -2**63 fits and 2**63 does not.
Value number_value(const ExpressionToken& token, bool negative, const std::string& where);
Value string_value(const ExpressionToken& token);

}  // namespace warptune
