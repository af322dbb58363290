// A valid call of a random kernel, free of races, that differs from the tuned one in a few ways.
#pragma once

#include <set>

#include "tests/differential/random_kernel.hpp"

namespace warptune::differential {

struct Placement {
    std::optional<std::size_t> allocation;  // none for a null pointer
    std::size_t offset_bytes = 0;
    std::int64_t length = 0;  // as the application would state it
};

struct RandomCall {
    Scope numbers;
    Geometry geometry;
    std::vector<std::string> allocations;  // their bytes, margins included
    std::vector<Placement> placements;     // one for each array
};

// The arrays that `relaid` names share no memory, since the kernel is to get converted copies of them.
RandomCall random_call(const RandomKernel& kernel, const std::set<std::string>& relaid, Dice& dice);

std::string random_bytes(Dice& dice, std::size_t size_bytes);

std::string call_text(const RandomKernel& kernel, const RandomCall& call);

}  // namespace warptune::differential
