// Finds what must be true for an expression's C++ form to neither overflow nor divide by zero.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/expression_cpp.hpp"

namespace warptune {

struct Guards {
    // Each is safe to compute once those before it hold.
    std::vector<Expression> conditions;
    double magnitude = 0;   // that an integer result cannot exceed, once they all hold
    bool computes = false;  // false if it only compares, so that its variables' signs do not matter
};

// `magnitude` gives the most that an integer variable can be, without its sign.
Guards find_guards(const Expression& expression, const CppScope& scope,
                   const std::function<double(const std::string& name)>& magnitude);

}  // namespace warptune
