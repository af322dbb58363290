// Finds out whether the original's threads race, although its own runs agree.
#pragma once

#include <string>
#include <vector>

#include "tuner/session/pipeline.hpp"

namespace warptune {

// The buffer that they race on, or empty. The evidence is the baseline's, or a variant that only moves
// threads, with the same arithmetic, and gives other output.
std::string find_racing_buffer(const Tools& tools, const BenchSetup& setup, const Baseline& baseline,
                               const std::vector<Tried>& tried);

}  // namespace warptune
