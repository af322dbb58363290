// Finds how the output of an original with atomics rightly varies, by running it again and again.
#pragma once

#include <functional>

#include "tuner/device/verifier.hpp"

namespace warptune {

// `run_afresh` resets the workspace and runs the original. No tolerance of `known` is narrowed. What varies
// in some other way is left out, and so stays a mismatch.
Variations learn_variations(const OrderFacts& order, Workspace& workspace, Verifier& verifier,
                            const std::function<void()>& run_afresh, const Variations& known);

}  // namespace warptune
