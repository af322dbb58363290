// How a plan is spelt in the database, so that each release reads the others' plans and runs none wrongly.
//
// Earlier releases know a route as one launch, under the keys `entry`, `launch`, `bindings`, `assumptions`,
// `align_bytes` and `distinct_buffers`. Every stored route has those keys too. Where they cannot say what
// the route does, they hold the original's launch under a false assumption, so that a reader passes it over.
// A reader that meets a kind of step, binding or check that it does not know reads those keys instead.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "core/plan.hpp"

namespace warptune {

// Added to the text of a winner that `run` is to leave out.
inline constexpr const char* withdrawn_key = "withdrawn";
// And to that of one whose energy was measured.
inline constexpr const char* energy_key = "launch_energy";

std::string stored_plan_text(const Plan& plan);

Plan read_stored_plan(const nlohmann::json& stored);

}  // namespace warptune
