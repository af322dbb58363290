// Says why the original is slow, from the addresses that some of its warps used.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/explanation.hpp"
#include "tuner/device/bench.hpp"
#include "tuner/explain/source_lines.hpp"
#include "tuner/explain/trace.hpp"

namespace warptune {

struct Sampled;
using Observation = std::shared_ptr<const Sampled>;  // null where the bench cannot run a probe

// Compiles the instrumented original in the background.
std::future<Tracer> start_tracer(const Generator& generator);

// Runs an instrumented original on a prepared bench. It is cheapest before any variant has changed the
// buffers' layout. A failure is kept for `explain` to report, and is not thrown.
Observation observe(std::future<Tracer> tracer, Bench& bench);

// What a search should try to remove, the dearest first. With no observation, what the launch alone shows.
std::vector<Bottleneck> bottlenecks(const Observation& observation, const Generator& generator,
                                    const Device& device, const Baseline& baseline);

// Compiles in the background, if there is anything to explain.
std::future<SourceLines> start_source_lines(const Observation& observation, const Generator& generator);

// Nothing if the original was not observed. Where that was a failure, a warning says why.
std::optional<Explanation> explain(const Observation& observation, const Generator& generator,
                                   const std::vector<Winner>& winners, std::vector<std::string>& warnings,
                                   const SourceLines& lines = {});

}  // namespace warptune
