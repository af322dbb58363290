// Keeps a winner from the calls that are too small for it, where the original is faster.
#pragma once

#include <vector>

#include "tuner/session/pipeline.hpp"

namespace warptune {

// A drop-in route, and the same as a bench runs it.
struct TimedRoute {
    Route* route;
    const Runnable* runnable;
};

// Times the routes against the original on ever smaller calls. One that falls behind, or cannot be timed any
// further, gets the assumption that its call is no smaller than the last in which it kept up.
void assume_large_enough(const Tools& tools, const Runnable& original, double original_us,
                         const std::vector<TimedRoute>& routes);

}  // namespace warptune
