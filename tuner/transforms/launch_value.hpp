// An integer expression of a kernel as a launcher's, which can be worked out before the launch.
#pragma once

#include "tuner/transforms/kernel_tree.hpp"

namespace warptune {

struct LaunchValue {
    Expression value;
    // Under these, no step of it is negative or wraps, so the kernel's value is the launcher's.
    std::vector<Expression> conditions;
    std::set<std::string> scalars;  // the arguments that it is made from, by their code
};

// Of an integer type, as far as a launcher goes. That counts in signed 64 bits, and needs room to add.
std::int64_t largest_value(const syntax::Type& type);

// Nothing unless it is made of scalar arguments that never change, and of constants.
std::optional<LaunchValue> launch_value(const KernelTree& tree, TreeSite expression);

// The same for sums and products of those with built-ins, which are named as in "blockIdx.x". It never falls
// as a built-in rises, and is the kernel's value if it is also below 2^31.
std::optional<LaunchValue> position_value(const KernelTree& tree, TreeSite expression);

// Whether they are all true in KnownKernel::tuned_scope.
bool hold_when_tuned(const std::vector<Expression>& conditions, const Scope& tuned);

// The text, with expressions in place of its names.
inline Expression formula(std::string_view text, const Expression::Replacements& parts) {
    return Expression::parse(text).replace(parts);
}

}  // namespace warptune
