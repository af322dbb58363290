// Compiles a winner, its general variant and the original as the one program that is stored and exported.
#pragma once

#include "tuner/generator/runnable.hpp"

namespace warptune {

struct BuiltPlan {
    Plan plan;
    // The plan's routes as its own binary has them, to be verified and timed before they are stored.
    std::vector<Candidate> routes;
};

// `variants` are the routes in order, all with the same layouts; none if the original won.
BuiltPlan build_plan(const Generator& generator, Compiler& compiler, std::vector<Variant> variants);

}  // namespace warptune
