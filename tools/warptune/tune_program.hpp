// `warptune tune -- PROGRAM`
#pragma once

#include "tools/warptune/command_line.hpp"

namespace warptune {

// Those that only this form takes.
Options whole_program_options();

// Whether the line names a program and no source.
bool asks_for_whole_program(const CommandLine& line);

void run_tune_program(const CommandLine& line);

}  // namespace warptune
