// Words for what qualifies a winner's figures, wherever those are shown.
#pragma once

#include <string>
#include <vector>

#include "core/plan.hpp"

namespace warptune {

// Which scalars the winner is for, and what calls with other values gain. Empty if it fixes none.
std::string other_scalars_text(const Plan& plan);

// A sentence for each output that was compared more loosely, since the original's own varies or is inexact.
std::vector<std::string> variation_texts(const Plan& plan);

}  // namespace warptune
