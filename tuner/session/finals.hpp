// Picks the winners from the search's best, and takes the figures that are reported.
//
// The fastest of thousands of noisy times is too good to be true. So the best are raced against each
// other, and the pick is simplified, built as it will be exported, and raced against the original afresh.
// Each of its routes must then pass on a second call.
#pragma once

#include <functional>

#include "tuner/session/budget.hpp"
#include "tuner/session/pipeline.hpp"
#include "tuner/session/simplest.hpp"

namespace warptune {

// Told of a variant that passed in the search and fails now.
using Overrule = std::function<void(const Tried&)>;

// A drop-in winner, which may be the original, and one of each other kind that beats the original.
std::vector<Winner> run_finals(const Tools& tools, const Runnable& original, const Baseline& baseline,
                               const std::vector<Tried>& tried, const Overrule& overrule,
                               const Budget& budget, std::vector<std::string>& warnings);

// The same checks and figures for one drop-in variant as it is, however slow, or for the original if null.
// Nothing if it fails.
std::optional<Winner> run_finals_of(const Contender* contender, const Tools& tools, const Runnable& original,
                                    const Baseline& baseline, const std::vector<Tried>& tried,
                                    const Overrule& overrule, std::vector<std::string>& warnings);

double expected_finals_s(const Baseline& baseline, const Throughput& throughput);

// Whether two times of one kernel are as close as an undisturbed device gives them.
bool times_agree(double time_us, double other_us);

}  // namespace warptune
