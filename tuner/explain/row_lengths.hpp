// Finds the rows of a buffer that has no shape, from the addresses that the original's warps read.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tuner/device/bench.hpp"

namespace warptune {

// By buffer: the row length in elements, a divisor of its length, whose transposed layout would most cut
// the sectors that a request touches. Only buffers that would gain are there. The bench must be prepared.
// Throws if the instrumented original fails.
std::map<std::string, std::int64_t> row_lengths(const Generator& generator, Bench& bench);

}  // namespace warptune
