// Tunes problems as the command line says, and prints the results.
#pragma once

#include "tools/warptune/tuning_options.hpp"
#include "tuner/problem/problem.hpp"

namespace warptune {

void tune_problems(const CommandLine& line, const std::vector<Problem>& problems);

}  // namespace warptune
