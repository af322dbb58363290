// Takes kernels out of a stored plan's source again, so that those of several plans can share a file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/plan.hpp"
#include "tuner/source/program.hpp"

namespace warptune {

// The routes' kernels and symbols, with all that they need. `names` are further ones to keep.
Unit stored_unit(const Plan& plan, std::span<const Route> routes, const std::vector<std::string>& names = {},
                 const std::vector<std::string>& kernels = {});
Unit stored_unit(const Plan& plan, const Route& route);

// The oldest architecture that has the instructions that the route's code spells out; 0 for any.
int least_arch(const Plan& plan, const Route& route);

// Gives the route's kernels and variables the names that they have in the program's unit.
void move_into(const Program& program, const std::string& unit, Route& route);

// Whether the two originals are the same code, whatever namespaces their plans have put it in.
bool same_original(const Plan& a, const Plan& b);

}  // namespace warptune
