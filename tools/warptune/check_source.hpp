// `warptune check --source`
#pragma once

#include "tools/warptune/command_line.hpp"
#include "tuner/engine/check.hpp"

namespace warptune {

void print_source(const CommandLine& line, const CheckRequest& request);

}  // namespace warptune
