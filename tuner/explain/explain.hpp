// Says why the original is slow, from the addresses that some of its warps used.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/explanation.hpp"
#include "tuner/device/bench.hpp"

namespace warptune {

struct Sampled;
using Observation = std::shared_ptr<const Sampled>;  // null where the bench cannot run a probe

// Runs an instrumented original on a prepared bench. It is cheapest before any variant has changed the
// buffers' layout. A failure is kept for `explain` to report, and is not thrown.
Observation observe(const Generator& generator, Bench& bench);

// Nothing if the original was not observed. Where that was a failure, a warning says why.
std::optional<Explanation> explain(const Observation& observation, const Generator& generator,
                                   const std::vector<Winner>& winners, std::vector<std::string>& warnings);

}  // namespace warptune
