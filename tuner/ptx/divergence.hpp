// Proves which of a kernel's threads take the same way through it.
#pragma once

#include "tuner/ptx/module.hpp"

namespace warptune::ptx {

// Among which threads something is the same, for every input.
enum class Agreement { block, warp, none };

// For each of the kernel's instructions, the threads that all run it, and as often. `whole_warps` promises
// that blockDim.x is a multiple of 32.
std::vector<Agreement> who_runs_together(const Function& kernel, bool whole_warps);

}  // namespace warptune::ptx
