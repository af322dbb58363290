// Holds a winner to the original on one of the program's own launches.
#pragma once

#include "tools/preload/run/tuned_kernel.hpp"

namespace warptune::run {

// The winner runs on copies of what the kernel writes, and the original on the program's memory, so the
// program goes on from the original's output. A winner that differs is given up. Where no copies can be made,
// this says so and leaves `result` unset.
void verify(TunedKernel& tuned, hooks::NextLaunch next, const hooks::KernelLaunch& launch,
            const Choice& chosen, std::optional<int>& result);

}  // namespace warptune::run
