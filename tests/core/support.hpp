// What the tests of expressions share: random ones, and catching errors.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/expression.hpp"
#include "core/input_error.hpp"
#include "core/random.hpp"

namespace warptune::testing {

inline std::string input_error(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "no error";
}

inline std::optional<Value> value_if_defined(const Expression& expression, const Scope& scope) {
    try {
        return expression.evaluate(scope);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

// Of the integers i and n, which are not negative, the integer k and the real x.
inline std::string random_expression(std::mt19937_64& random, int depth) {
    static const std::vector<std::string> leaves{"i",  "i",   "n",    "n",      "k",         "k",
                                                 "x",  "0",   "1",    "2",      "3",         "-7",
                                                 "32", "0.5", "True", "100000", "2654435761"};
    static const std::vector<std::string> forms{"@ + @",
                                                "@ - @",
                                                "@ * @",
                                                "@ / @",
                                                "@ // @",
                                                "@ % @",
                                                "@ // @",
                                                "@ % @",
                                                "@ ** 2",
                                                "2 ** n",
                                                "k ** n",
                                                "@ << n",
                                                "@ >> @",
                                                "@ & @",
                                                "@ | @",
                                                "@ ^ @",
                                                "~@",
                                                "-@",
                                                "+@",
                                                "not @",
                                                "@ and @",
                                                "@ or @ or @",
                                                "@ < @",
                                                "@ <= @ != @",
                                                "@ == @",
                                                "@ if @ else @",
                                                "@ in [1, @]",
                                                "@ not in range(3)",
                                                "min(@, @)",
                                                "max(@, @, @)",
                                                "abs(@)",
                                                "int(@)",
                                                "float(@)",
                                                "bool(@)",
                                                "round(@)",
                                                "floor(@)",
                                                "ceil(@)",
                                                "ceil_div(@, @)",
                                                "ceil_div(@, 32)",
                                                "sqrt(@)",
                                                "(100000 if @ else 3) * 100000"};
    if (depth == 0 || random_below(random, 6) == 0) return random_item(random, leaves);
    std::string text;
    for (const char c : random_item(random, forms)) {
        text += c == '@' ? "(" + random_expression(random, depth - 1) + ")" : std::string(1, c);
    }
    return text;
}

}  // namespace warptune::testing
