// What would make it wrong to run a kernel's blocks in another order, or several in one. In doubt, it
// objects. Each function gives its reason, or nothing.
#pragma once

#include "tuner/transforms/blocks/blocks.hpp"

namespace warptune {

// Against running its blocks in any order, one after another.
std::string why_blocks_are_tied(const KnownKernel& kernel);

// Against a thread going on to the next block's work when it has ended.
std::string why_out_of_step(const KnownKernel& kernel, const Extents& block);

// Against giving each of several blocks that run at once shared memory of its own.
std::string why_shared_is_common(const KnownKernel& kernel);

// Against interleaving. Otherwise it sets `handover`, to just before the body first waits for other threads.
std::string why_no_handover(const Unit& unit, Handover& handover);

// Against laying such blocks side by side along z, each within a warp.
std::string why_not_side_by_side(const KnownKernel& kernel, const Extents& block);

}  // namespace warptune
