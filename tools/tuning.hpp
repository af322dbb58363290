// Tunes problems as the command line says, and prints the results.
#pragma once

#include "tools/command_line.hpp"
#include "tuner/problem/problem.hpp"

namespace warptune {

// Those of the search and the device.
Options tuning_options();

// Whether this process is to work with others, as one of several ranks under mpirun or srun.
bool one_of_several_ranks(const CommandLine& line);

void tune_problems(const CommandLine& line, const std::vector<Problem>& problems);

}  // namespace warptune
