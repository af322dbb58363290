// Which of a program's kernels and launches are worth tuning, and how much each could gain.
#pragma once

#include <optional>
#include <vector>

#include "tuner/capture/survey.hpp"

namespace warptune::program {

// How many of the heaviest it takes to make up that share of the GPU time.
std::size_t kernels_covering(const capture::Survey& survey, double coverage);

// Its heaviest group of shapes that can be recorded, and a few more that hold a tenth of its time each.
std::vector<std::size_t> groups_that_matter(const capture::SurveyedKernel& kernel);

// A guess, for sharing the budget: the group's time, less what copying its buffers would take.
double possible_gain_us(const capture::LaunchGroup& group, std::optional<double> copy_gb_per_s);

// The part of what is left that the first of them gets. Gains grow more slowly than the time spent on them,
// so twice the possible gain earns less than twice as much.
double first_share(const std::vector<double>& possible_gains_us);

// Whether it holds a tenth of the program's GPU time.
bool is_heavy(const capture::LaunchGroup& group, std::uint64_t program_ns);

// That part in seconds. The first `heavy` of them get a shorter search each, if else one would get none.
double first_share_s(const std::vector<double>& possible_gains_us, std::size_t heavy, double left_s);

}  // namespace warptune::program
