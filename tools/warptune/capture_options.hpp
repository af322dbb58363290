// Which launch of which program to take, for `capture` and for `tune SOURCE -- PROGRAM`.
#pragma once

#include "tools/warptune/command_line.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

Options capture_options();
CaptureRequest read_capture_request(const CommandLine& line);

}  // namespace warptune
