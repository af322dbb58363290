// Which buffers' lengths a route relies on, and which of them a call tells. The length that a buffer had
// when it was tuned says nothing of another call.
#pragma once

#include <map>
#include <string>

#include "core/plan.hpp"

namespace warptune {

// Whether the shape depends on sizes, as opposed to being only numbers.
bool has_sized_shape(const Buffer& buffer);

// Whether it does, and arguments carry all of those.
bool arguments_tell_length(const Call& call, const Buffer& buffer);

// Whether some route is right only for some lengths of the buffer, or makes textures of it.
bool relies_on_length(const Plan& plan, const Buffer& buffer);

// For Plan::captured_lengths. Only a capture gives a buffer an expected output.
std::set<std::string> captured_lengths(const Call& call);

// Those of Plan::lengths that an export builds in; it asks its caller for the others. They are the ones that
// arguments tell, and those that a problem's author stated and that only the check for overlap uses.
std::map<std::string, Expression> built_in_lengths(const Plan& plan);

}  // namespace warptune
