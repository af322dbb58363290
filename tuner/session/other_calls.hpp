// Calls that differ from the tuned one, and that are likely to be valid too.
#pragma once

#include <string>
#include <vector>

#include "core/arguments.hpp"
#include "tuner/generator/generator.hpp"

namespace warptune {

// The most different first: at odd sizes where arguments carry sizes, with a smaller odd grid, and as tuned.
// Each comes with other float scalars, and with the same.
std::vector<Call> second_calls(const Generator& generator);

// Ever smaller calls, which fit in the tuned call's memory.
struct Descent {
    Expression measure;  // what falls, in a launcher's terms
    std::vector<Call> calls;
    bool is_of_launch = false;  // else of one scalar, which may not count work at all
};

// One of the launch, and one for each integer argument that it does not follow from.
std::vector<Descent> descents(const Generator& generator);

// Calls that do about that share of the tuned one's work, on its memory: with part of the grid, and at
// smaller sizes, as far as each is possible.
std::vector<Call> partial_calls(const Generator& generator, double share);

double block_count(const Geometry& geometry);

// Whether a launcher would take the route for that call.
bool serves(const Route& route, const Call& call);

}  // namespace warptune
