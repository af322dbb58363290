// Winners that are a few edits to the user's own lines, with no copy of the kernel and no checks.
#pragma once

#include "tuner/patch/launch_sites.hpp"
#include "tuner/patch/winners.hpp"

namespace warptune::patch {

// Nothing unless such edits make all of the winner, and are right for every call. None if they have been
// made.
std::optional<Edits> edits_in_place(const KernelWinners& winners, const TunedSource& source,
                                    const Launches& launches);

}  // namespace warptune::patch
