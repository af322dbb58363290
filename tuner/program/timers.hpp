// A program's own timers: the times that it prints, and how they compare from run to run.
#pragma once

#include <span>
#include <string_view>

#include "tuner/program/result.hpp"

namespace warptune::program {

struct PrintedTime {
    std::string key;    // its label, less the numbers in that, which may differ each time
    std::string label;  // the words before it, or else after it, where it first stands
    std::size_t count = 0;
    double sum_us = 0;
};
using PrintedTimes = std::vector<PrintedTime>;

// Numbers with a unit of time, as in "took 2.5 ms" and "time (ms): 2.5". In the order of their first use.
PrintedTimes times_in(std::string_view output);

// Those that every run printed equally often, unless they never changed. The runs pair up.
std::vector<Timer> timers_of(std::span<const PrintedTimes> original, std::span<const PrintedTimes> tuned);

}  // namespace warptune::program
