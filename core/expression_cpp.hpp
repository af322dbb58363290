// Writes an expression as C++14 with the same meaning, for host and device code alike.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/expression.hpp"

namespace warptune {

// Integer code has a 64-bit type or is one literal, and real code is double.
struct CppValue {
    enum class Kind { boolean, integer, real };
    std::string code;  // as given by a CppScope: needs no parentheses to serve as an operand
    Kind kind = Kind::integer;
    bool non_negative = false;  // lets // and % be written as plain / and %
};

struct CppScope {
    // Empty for an unknown name, which is then an InputError.
    std::function<std::optional<CppValue>(const std::string& name)> variable;
    // Functions beyond the built-in ones, such as a fill's `uniform`. May be unset.
    std::function<std::optional<CppValue>(const std::string& name, const std::vector<CppValue>& arguments)>
        function;
};

// The code calls nothing but <math.h>'s functions, and has no outer parentheses.
// Strings and lists have no C++ form, except in `x in [1, 2]`.
CppValue to_cpp(const Expression& expression, const CppScope& scope);

}  // namespace warptune
