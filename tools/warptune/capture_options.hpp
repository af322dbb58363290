// Which launch of which program to take, for `capture` and for `tune SOURCE -- PROGRAM`.
#pragma once

#include "tools/warptune/command_line.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

Options capture_options();
CaptureRequest read_capture_request(const CommandLine& line);

// Throws for the options that only a problem file can take.
void refuse_sizes_and_data(const CommandLine& line);

}  // namespace warptune
