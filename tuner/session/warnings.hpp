// Reasons to doubt a run's figures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/session/session.hpp"

namespace warptune {

// `other_gpu` is the finals' GPU, as a Measurement names it.
std::optional<std::string> drift_warning(const RunResult& result, const Space& space,
                                         const std::string& other_gpu);

void warn_of_gpus(const std::map<std::string, GpuShare>& gpus, const Baseline& baseline,
                  std::vector<std::string>& warnings);

// If the kernel took another time in the program that it was captured from.
std::optional<std::string> program_warning(const Generator& generator, const RunInfo& run,
                                           double original_us);

// If the user's own variants may rely on memory being apart that no launcher can check.
std::optional<std::string> texture_warning(const Problem& problem, const Call& call);

// If a slow kernel's run has passed its budget.
std::optional<std::string> overtime_warning(const Baseline& baseline, double elapsed_s, const Budget& budget);

// If time ran out when the search had barely begun.
std::optional<std::string> short_search_warning(const SearchResult& search, const Budget& budget);

}  // namespace warptune
