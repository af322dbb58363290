// Captures a launch as the command line says, for `capture` and for `tune SOURCE -- PROGRAM`.
#pragma once

#include "tools/warptune/command_line.hpp"
#include "tuner/capture/capture.hpp"

namespace warptune {

Options capture_options();

// Progress and the program's own output go to standard error.
capture::Capture capture_from_program(const CommandLine& line);

}  // namespace warptune
