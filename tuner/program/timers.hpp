// Compares the times that a program prints, with and without its winners.
#pragma once

#include <span>

#include "tuner/program/printed_times.hpp"
#include "tuner/program/result.hpp"

namespace warptune::program {

// Those that every run printed equally often, unless they never changed. The runs pair up.
std::vector<Timer> timers_of(std::span<const PrintedTimes> original, std::span<const PrintedTimes> tuned);

}  // namespace warptune::program
