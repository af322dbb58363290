// Questions about a route's steps.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/plan.hpp"

namespace warptune {

// The step whose geometry stands for the route's in answers. In a variant, it launches the kernel that is
// being tuned. Throws InputError if no step is a launch.
const Step& first_launch(const Route& route);
Step& first_launch(Route& route);

// One launch and no scratch, which callers can make themselves.
bool is_single_launch(const Route& route);

// Whether it hands the kernel the caller's argument `parameter`, in whatever form.
bool passes_parameter(const Binding& binding);

// The size of each scratch buffer. Throws InputError for one that is negative or beyond any device.
std::vector<std::size_t> scratch_sizes_bytes(const Route& route, const Scope& scope);

// Throws InputError unless there is a launch, and all that the steps name is in the call or the route.
void require_sound_steps(const Call& call, const Route& route);

// The variables that its checks read, and those that its steps and scratch buffers do.
std::set<std::string> names_in_conditions(const Route& route);
std::set<std::string> names_in_steps(const Route& route);

}  // namespace warptune
