// Writes a stored winner for hosts that compile at run time: its source for NVRTC, and its launch as data.
#pragma once

#include <string>

#include "db/catalog.hpp"

namespace warptune {

// One JSON object, which docs/export.md describes. Throws InputError for a winner that needs nvcc.
std::string export_nvrtc(const Answer& answer);

}  // namespace warptune
