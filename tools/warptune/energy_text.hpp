// What the commands print of energy.
#pragma once

#include <string>

#include "tuner/program/result.hpp"

namespace warptune {

// "41.2 mJ (40.8 to 41.6)"
std::string joules_text(const Estimate& joules);

// Each is a block after an empty line, or nothing if there is nothing to say.
std::string energy_summary(const RunResult& result);
std::string energy_summary(const program::ProgramResult& result);

}  // namespace warptune
