// Runs a program with and without its winners, for the gain by the times that it prints.
#pragma once

#include <functional>

#include "tuner/program/timers.hpp"

namespace warptune::program {

// `run` gives the program's output, or nothing to end the trial. Rounds go on while there is time and a gain
// is unsure.
OwnTimers hold_timer_trial(const std::function<std::optional<std::string>(bool with_winners)>& run,
                           const std::function<bool()>& has_time_for_round);

}  // namespace warptune::program
