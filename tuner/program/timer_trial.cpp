#include "tuner/program/timer_trial.hpp"

#include <algorithm>

namespace warptune::program {
namespace {

constexpr std::size_t most_timer_rounds = 25;

bool is_settled(const OwnTimers& own) {
    const auto is_narrow = [](const Timer& timer) { return timer.speedup.high <= 1.05 * timer.speedup.low; };
    return own.runs >= most_timer_rounds ||
           (own.runs >= least_runs_for_interval && std::ranges::all_of(own.timers, is_narrow));
}

}  // namespace

OwnTimers hold_timer_trial(const std::function<std::optional<std::string>(bool with_winners)>& run,
                           const std::function<bool()>& has_time_for_round) {
    std::vector<PrintedTimes> original, tuned;
    const auto add = [&](bool with_winners, std::vector<PrintedTimes>& runs) {
        return !runs.emplace_back(times_in(run(with_winners).value_or(""))).empty();
    };
    OwnTimers own;
    while (!is_settled(own) && has_time_for_round() && add(false, original) && add(true, tuned))
        own = {timers_of(original, tuned), tuned.size()};
    return own;
}

}  // namespace warptune::program
