// Writes expressions as host C++, and collects the conditions under which that is safe to run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/call.hpp"
#include "tuner/output/guards.hpp"

namespace warptune {

// A name of the expressions, as a local constant of the generated code.
struct HostVariable {
    CppValue local;        // `non_negative` is then relied on
    std::string value;     // its initialiser
    double magnitude = 0;  // the most that an integer can be
    enum class Sign {
        known,
        checked,         // if it is used in arithmetic
        always_checked,  // 64 unsigned bits, which wrap
    } sign = Sign::known;
};

using HostVariables = std::map<std::string, HostVariable, std::less<>>;

class HostArithmetic {
public:
    explicit HostArithmetic(const HostVariables& variables) : variables_(&variables) {}

    std::string number(const Expression& expression);
    // May stand beside &&.
    std::string truth(const Expression& expression);
    // As that type, on the condition that it fits.
    std::string converted(const Expression& expression, Scalar scalar);

    // In the order in which to test them. Each may stand beside &&.
    const std::vector<std::string>& conditions() const { return conditions_; }

    // Statements that define the locals that the code uses.
    std::string definitions(std::string_view code) const;

private:
    CppScope scope() const;
    Guards guard(const Expression& expression);
    std::string unguarded_truth(const Expression& expression) const;
    void require(std::string condition);

    const HostVariables* variables_;
    std::vector<std::string> conditions_;
};

}  // namespace warptune
