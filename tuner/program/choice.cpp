#include "tuner/program/choice.hpp"

#include <algorithm>
#include <cmath>

namespace warptune::program {
namespace {

constexpr std::size_t most_groups = 4;
constexpr double least_group_share = 0.1;
// Even a kernel that streams its buffers at the copy rate often gains this much.
constexpr double least_room = 0.15;
constexpr double heavy_share = 0.1;
// With less, a run is mostly preparation and finals; with under half of it, nothing else.
constexpr double least_share_s = 2;

}  // namespace

std::size_t kernels_covering(const capture::Survey& survey, double coverage) {
    if (coverage >= 1) return survey.kernels.size();
    const double wanted_ns = coverage * static_cast<double>(survey.total_ns);
    std::size_t count = 0;
    for (double covered_ns = 0; count < survey.kernels.size() && (count == 0 || covered_ns < wanted_ns);)
        covered_ns += static_cast<double>(survey.kernels[count++].time.total_ns);
    return count;
}

std::vector<std::size_t> groups_that_matter(const capture::SurveyedKernel& kernel) {
    const double least_ns = least_group_share * static_cast<double>(kernel.time.total_ns);
    std::vector<std::size_t> chosen;
    for (std::size_t index = 0; index < kernel.groups.size() && chosen.size() < most_groups; index++) {
        const capture::LaunchGroup& group = kernel.groups[index];
        if (group.typical && (chosen.empty() || static_cast<double>(group.time.total_ns) >= least_ns))
            chosen.push_back(index);
    }
    return chosen;
}

double possible_gain_us(const capture::LaunchGroup& group, std::optional<double> copy_gb_per_s) {
    const double total_us = std::max(static_cast<double>(group.time.total_ns), 1.0) / 1000;
    if (!copy_gb_per_s) return total_us;
    const double moved_bytes =
        static_cast<double>(group.buffer_bytes) * static_cast<double>(group.time.launches);
    const double floor_share = moved_bytes / *copy_gb_per_s / 1000 / total_us;
    // Well under the floor, it touches only part of its buffers, and they tell nothing.
    return total_us * (floor_share > 1.5 ? 0.5 : std::max(1 - floor_share, least_room));
}

double first_share(const std::vector<double>& possible_gains_us) {
    double all = 0;
    for (const double gain_us : possible_gains_us) all += std::sqrt(gain_us);
    return std::sqrt(possible_gains_us.front()) / all;
}

bool is_heavy(const capture::LaunchGroup& group, std::uint64_t program_ns) {
    return static_cast<double>(group.time.total_ns) >= heavy_share * static_cast<double>(program_ns);
}

double first_share_s(const std::vector<double>& possible_gains_us, std::size_t heavy, double left_s) {
    const double each_s = std::clamp(left_s / static_cast<double>(std::max<std::size_t>(heavy, 1)),
                                     least_share_s / 2, least_share_s);
    // Where not all can be tuned, no time is kept back for the light ones.
    const double kept_s = each_s * static_cast<double>(possible_gains_us.size() - 1);
    const bool all_fit = kept_s + each_s <= left_s;
    const double others_s =
        all_fit ? kept_s : each_s * static_cast<double>(std::max<std::size_t>(heavy, 1) - 1);
    return std::max(std::min(first_share(possible_gains_us) * left_s, left_s - others_s), each_s);
}

}  // namespace warptune::program
