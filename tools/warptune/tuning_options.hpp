// The options of the search and the device, and which of them go together.
#pragma once

#include "tools/warptune/command_line.hpp"
#include "tuner/session/session.hpp"

namespace warptune {

Options tuning_options();
SessionOptions read_session_options(const CommandLine& line);

// Whether this process is to work with others, as one of several ranks under mpirun or srun.
bool one_of_several_ranks(const CommandLine& line);
bool replays(const CommandLine& line);

// `sizes` is how many are to be tuned.
void refuse_conflicts(const CommandLine& line, std::size_t sizes);

}  // namespace warptune
