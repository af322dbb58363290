// Moves a plan's device code into a namespace of its own, so that it can share a file with other code.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/plan.hpp"

namespace warptune {

struct ArchGuards {
    std::vector<int> least_archs;  // by route: its kernels are empty in a build for an older one
    bool covers_helpers = false;   // as with_arch_guards takes it
};

struct Enclosure {
    Plan plan;  // with that code as its source, and its kernels and variables named from global scope
    std::string includes;
};

// With all that the kernels need. What several exports must agree on, such as the types of the arguments,
// stays in its own namespace under a guard. `least_archs` are as in LauncherStyle.
Enclosure enclose_whole(const Plan& plan, const std::string& space, const std::vector<int>& least_archs);

// Without the original and what it needs, for which the user's own definitions stand. Throws InputError if a
// route has variables of its own.
Enclosure enclose_tuned(const Plan& plan, const std::string& space, const ArchGuards& guards,
                        bool is_internal);

// The code, between lines that set those macros aside and bring them back.
std::string with_macros_aside(const std::set<std::string>& macros, const std::string& code);

}  // namespace warptune
