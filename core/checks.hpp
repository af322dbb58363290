// The one list of checks that the tuner, the catalog, the library and exported launchers work from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/plan.hpp"

namespace warptune {

// Every check for the route, in the order in which to make them: Route::checks, and those that follow from
// them and from the steps, which no author of a route can then forget. Throws InputError for a damaged route.
std::vector<Check> checks_of(const Call& call, const Route& route);

// Why a call with these numbers fails the check. Nothing if it passes, or if only the buffers' addresses or
// the device can tell.
std::optional<std::string> refusal_by_numbers(const Check& check, const Call& call, const Route& route,
                                              const Scope& scope);

// Whether the numbers pass all of the route's checks.
bool serves(const Route& route, const Call& call, const Scope& scope);

std::string unknown_length(const std::string& buffer);

Check condition_check(const Expression& condition);

// No two buffers overlap, unless both are read-only. Those that are `same_as` each other start together.
std::vector<Check> overlap_checks(const Call& call);

bool is_about_overlap(const Check& check);

// Whether some check of that kind names the buffer.
bool has_check(const std::vector<Check>& checks, Check::Kind kind, const std::string& buffer);

// The scalar arguments that the winner holds to one value each.
std::vector<std::string> fixed_scalars(const Plan& plan);

}  // namespace warptune
