#include "tuner/program/result.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace warptune::program {

nlohmann::json times_json(const std::optional<Comparison>& times) {
    if (!times) return nullptr;
    return {
        {"original_us", times->original_us}, {"tuned_us", times->tuned_us}, {"speedup", times->speedup()}};
}

nlohmann::json timers_json(const OwnTimers& own) {
    nlohmann::json timers = nlohmann::json::array();
    for (const Timer& timer : own.timers)
        timers.emplace_back(times_json(timer.times))
            .update({{"label", timer.label},
                     {"count", timer.count},
                     {"speedup_low", timer.speedup.low},
                     {"speedup_high", timer.speedup.high}});
    return {{"timers", timers}, {"timer_runs", own.runs}};
}

bool has_winner(const KernelResult& kernel) {
    return std::ranges::any_of(kernel.runs, [](const RunResult& run) { return !run.best.is_original; });
}

bool races(const KernelResult& kernel) {
    return std::ranges::any_of(kernel.runs, [](const RunResult& run) { return run.best.plan.races; });
}

std::string main_cause(const KernelResult& kernel) {
    if (kernel.runs.empty()) return "";
    const std::optional<Explanation>& explanation = kernel.runs.front().explanation;
    if (!explanation || explanation->findings.empty()) return "";
    const Diagnosis& finding = explanation->findings.front();
    if (finding.kind == "no_cause") return "none found";
    if (finding.kind == "near_floor") return "near the copy rate";
    std::string words = finding.kind;
    std::ranges::replace(words, '_', ' ');
    return finding.subject.empty() ? words : words + " (" + finding.subject + ")";
}

std::string why_as_built(const KernelResult& kernel) {
    if (kernel.is_replaced) return "";
    if (kernel.skipped) return "skipped: " + *kernel.skipped;
    if (!has_winner(kernel)) return "nothing beat the original";
    if (kernel.withdrawn) return "withdrawn: " + *kernel.withdrawn;
    if (races(kernel)) return "its threads race, so `warptune run` leaves it alone unless asked";
    return kernel.is_unchanged && kernel.in_program
               ? "its stored winner is for other arguments; --fresh tunes it for these"
               : "";
}

}  // namespace warptune::program
