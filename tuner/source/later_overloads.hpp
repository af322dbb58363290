// A copy of a kernel that stands elsewhere may see overloads that the kernel does not.
#pragma once

#include "tuner/source/outline.hpp"
#include "tuner/source/unit.hpp"

namespace warptune {

// The unit's functions that follow its kernel, and add to the overloads that come before it. Members,
// operators, and those that a class names or a template may be meant to find are left out.
std::vector<const Declaration*> later_overloads(const Unit& unit);

// Throws InputError if a call could mean another function at the end of the file, which `code` is all of: a
// call in the kernel, or in a helper of which the text of `winners` has a copy.
void require_same_overloads(const Unit& unit, const Code& code, const std::vector<Outline>& outlines,
                            std::string_view winners);

}  // namespace warptune
