// Serves one launch on a stream.
#pragma once

#include "tools/preload/run/placed_winner.hpp"

namespace warptune::run {

// Sets `result` once the program's own launch must no longer be made. That holds if it then throws, too.
void launch_winner(hooks::NextLaunch next, const hooks::KernelLaunch& launch, std::optional<int>& result);

// Copies the variables in, and takes the route's steps. `has_begun` is set once one of them may have changed
// the program's memory. Throws CudaError.
void queue_steps(const hooks::KernelLaunch& launch, const Choice& choice, bool& has_begun);

}  // namespace warptune::run
