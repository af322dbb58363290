// Rewrites a kernel's PTX so that its sums round up or down at random, with no bias.
//
// The mean of such a sum is the exact one. So the copy's distance from the original is the original's own
// rounding error, drift included, plus noise of the size that any other order of the terms has. Unlike a
// wider accumulator, this also serves sums that are kept in memory, made by atomics, or double already.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warptune {

// The copy reads this from the variable `stochastic_plan_symbol`.
struct StochasticPlan {
    std::uint32_t seed = 0;
    float jitter = 0;  // the most, relative to it, by which a float moves as it becomes a double
};

inline constexpr const char* stochastic_plan_symbol = "warptune_stochastic_plan";

// For blocks of that many threads. Throws std::runtime_error for PTX that it cannot read.
std::string with_stochastic_rounding(std::string_view ptx, std::string_view symbol, unsigned block_threads);

}  // namespace warptune
