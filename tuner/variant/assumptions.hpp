// Adds checks to a route for what its code relies on, in a launcher's terms: the caller's arguments and
// launch.
#pragma once

#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "core/steps.hpp"
#include "tuner/ptx/conduct.hpp"

namespace warptune {

// Applies a change to each of a launch's expressions.
Launch replaced(Launch launch, const Expression::Replacements& replacements);

// The elements that the buffer's memory holds, a pitched one's padding included, in a launcher's terms.
Expression stored_length(const Buffer& buffer, const Expression::Replacements& sizes);

// Adds the condition, unless it is always true or there already.
void assume(Route& route, const Expression& condition);
void assume_equal(Route& route, const Expression& left, const Expression& right);

// Of the buffer's address, and of its pitch. The larger of two such demands stands.
void assume_aligned(Route& route, const std::string& buffer, std::size_t align_bytes);

// No two of the call's buffers overlap, unless both are read-only.
void assume_distinct_buffers(Route& route, const Call& call);

// Assumes that float arguments have their tuned values, where those come from sizes that cannot vary, and
// with `literals_too` also where the problem states them outright. `tuned` is the call's launcher_scope,
// where each is rounded to its type as the launcher's argument is.
void assume_tuned_floats(Route& route, const Call& call, const Scope& tuned,
                         const Expression::Replacements& sizes, bool literals_too);

// Assumes that the launch and the integer arguments are the problem's, at the sizes that the arguments
// carry. A variant's geometry may rest on any of them without naming it.
void assume_the_problems_call(Route& route, const Call& call, const Expression::Replacements& sizes);

// An integer that comes from a float is compared exactly, so the float has to be exact too.
bool must_round_alike(const Conduct& base, const Call& call);

}  // namespace warptune
