// Finds what a launcher runs when its winner was compiled for other scalar values than the caller's.
#pragma once

#include "tuner/session/pipeline.hpp"

namespace warptune {

// Its neighbours and, where a constraint forbids dropping only its constants, the ways of doing so that
// change one more knob.
std::vector<Config> general_neighbours(const Space& space, const Config& config);

// The fastest variant that fixes no scalars and has the winner's layouts, from the winner's neighbours
// and from `ranking`, which is sorted by time. Nothing if the winner fixes none, or if none beats the
// original.
std::optional<Config> general_variant(const Tools& tools, const Variant& winner, const Config& config,
                                      const std::vector<Tried>& ranking, const Baseline& baseline,
                                      const std::vector<Config>& rejected);

}  // namespace warptune
