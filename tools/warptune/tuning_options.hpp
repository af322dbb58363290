// The options of the search and the device.
#pragma once

#include "tools/warptune/command_line.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

Options tuning_options();
// All but its subject.
Request read_request(const CommandLine& line);

}  // namespace warptune
