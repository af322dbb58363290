// Takes kernels out of a stored plan's source again, so that those of several plans can share a file.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/plan.hpp"
#include "tuner/source/unit.hpp"

namespace warptune {

// The route's kernels and symbols, with all that they need.
Unit stored_unit(const Plan& plan, const Route& route);

// Whether the two originals are the same code, whatever namespaces their plans have put it in.
bool same_original(const Plan& a, const Plan& b);

// The source with each kernel's body left out of builds for architectures below its number, which may lack
// its instructions.
std::string with_arch_guards(const std::string& source,
                             const std::vector<std::pair<std::string, int>>& kernels);

}  // namespace warptune
