#include "tuner/program/host_trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/statistics.hpp"
#include "core/units.hpp"

namespace warptune::program {
namespace {

// The most that a host is likely to add to the GPU's time: for a launch that it waits for, and to load code.
constexpr double awaited_launch_us = 10;
constexpr double loading_us = 500;
// Up to this share of the GPU's time, that is not worth further runs.
constexpr double negligible_host_share = 0.05;
// A host that takes less of the GPU's time than this has not waited for all its launches.
constexpr double least_host_share = 0.8;

// One process's host can be a tenth slower than the next one's. So a loss is measured so many times as often,
// and counts only in a program that is quick enough for this many rounds.
constexpr std::size_t further_rounds_factor = 3;
constexpr std::size_t least_rounds = 3;

// The most that `run` costs once, to load winners and route their first launches. Winners with this gain on
// the GPU are forgiven it.
constexpr double start_up_us = 50e3;
constexpr double repaying_speedup = 1.25;
// What routing its first launches costs a program that must still load its own code, for a kernel that runs
// as built. It is too little to be told from the noise of a few runs.
constexpr double first_routing_us = 100;

// What a slow host takes to make a launch, and the fewest launches at which that is more than its start-up.
constexpr double slow_launch_us = 6;
constexpr double many_launches = 1000;

// Spare time goes into further rounds, until the ends of every gain's interval are this close.
constexpr double precise_span = 1.05;
constexpr std::size_t least_precise_rounds = 5;
constexpr std::size_t most_precise_rounds = 25;

class HostSamples {
public:
    HostSamples(const HostTrial& trial, bool wants_launching)
        : trial_(trial), wants_launching_(wants_launching) {}

    // False where the runs say nothing, fail or are interrupted. Whole rounds stay.
    bool take(std::size_t rounds) {
        while (is_telling_ && original_.size() < rounds) is_telling_ = add_round();
        return original_.size() >= rounds;
    }

    void refine() {
        while (is_telling_ && !is_precise() && trial_.has_time_for_round()) take(original_.size() + 1);
    }

    std::optional<Comparison> launching() const {
        if (!has_launching()) return std::nullopt;
        return Comparison{median(original_us_).value, median(tuned_us_).value};
    }

    Estimate launching_speedup() const { return speedup(original_us_, tuned_us_); }

    HostTimes times() const { return {launching(), timers_of(original_, tuned_), original_.size()}; }

private:
    // A busy host can spoil a round or two.
    bool has_launching() const {
        return !original_us_.empty() && 2 * original_us_.size() >= original_.size();
    }

    bool is_whole(const HostRun& run, double gpu_us) const {
        return wants_launching_ && run.launching_us > least_host_share * gpu_us;
    }

    bool add_round() {
        const std::optional<HostRun> before = trial_.run(false);
        if (!before) return false;
        const bool is_seen = is_whole(*before, trial_.gpu.original_us);
        if (original_.empty() && !is_seen && before->printed.empty()) return false;
        const std::optional<HostRun> after = trial_.run(true);
        if (!after) return false;
        original_.push_back(before->printed);
        tuned_.push_back(after->printed);
        if (is_seen && is_whole(*after, trial_.gpu.tuned_us)) {
            original_us_.push_back(before->launching_us.value_or(0));
            tuned_us_.push_back(after->launching_us.value_or(0));
        }
        return has_launching() || !before->printed.empty();
    }

    bool is_precise() const {
        const auto is_narrow = [](const Estimate& gain) { return gain.high <= precise_span * gain.low; };
        return original_.size() >= most_precise_rounds ||
               (original_.size() >= least_precise_rounds &&
                (!has_launching() || is_narrow(launching_speedup())) &&
                std::ranges::all_of(timers_of(original_, tuned_), is_narrow, &Timer::speedup));
    }

    const HostTrial& trial_;
    const bool wants_launching_;
    bool is_telling_ = true;
    std::vector<PrintedTimes> original_, tuned_;  // of every round
    std::vector<double> original_us_, tuned_us_;  // of those that showed all launches and waits
};

bool saves_too_little(const HostTrial& trial, const Comparison& host) {
    const double loss_us = first_routing_us - (trial.gpu.original_us - trial.gpu.tuned_us);
    return trial.replaced_launches < trial.launches && trial.gpu.speedup() < repaying_speedup &&
           host.original_us + loss_us > most_slowdown * host.original_us;
}

std::string warning_of_pace(const HostTrial& trial) {
    if (trial.routed_launches < many_launches || trial.gpu.tuned_us >= slow_launch_us * trial.routed_launches)
        return "";
    return fmt::format(
        "the winners leave the GPU {} of work for each launch, and a host can take {} to make one, so the "
        "program's own clock may show less gain; a CUDA graph has no such limit",
        time_text(trial.gpu.tuned_us / trial.routed_launches), time_text(slow_launch_us));
}

}  // namespace

HostVerdict hold_host_trial(const HostTrial& trial) {
    const bool may_differ =
        loading_us + awaited_launch_us * trial.launches > negligible_host_share * trial.gpu.tuned_us;
    if (!trial.run || (!may_differ && !trial.has_time_for_round()))
        return {.warning = warning_of_pace(trial)};
    HostSamples samples(trial, may_differ);
    if (!samples.take(may_differ ? trial.rounds : 1)) return {.warning = warning_of_pace(trial)};
    if (const auto launching = samples.launching(); launching && saves_too_little(trial, *launching))
        return {
            .objection = fmt::format(
                "the program's kernels took {} with the winners, and {} without, which saves less than it "
                "costs to route their first launches; tune a longer run",
                time_text(trial.gpu.tuned_us), time_text(trial.gpu.original_us))};
    samples.refine();
    const bool may_object = trial.rounds >= least_rounds &&
                            samples.launching().value_or(Comparison()).speedup() < 1 &&
                            samples.take(further_rounds_factor * trial.rounds);

    const HostTimes times = samples.times();
    if (!times.launching)
        return {.times = times, .warning = times.timers.empty() ? warning_of_pace(trial) : ""};
    const auto [original_us, tuned_us] = *times.launching;
    if (!may_object || tuned_us <= most_slowdown * original_us || samples.launching_speedup().high >= 1)
        return {times};
    if (tuned_us - original_us <= start_up_us && trial.routed_launches < many_launches &&
        trial.gpu.speedup() >= repaying_speedup)
        return {.times = times,
                .warning =
                    "so short a run does not repay what the first launch of a winner costs the host; "
                    "the winners stay, for runs with more launches"};
    return {
        .times = times,
        .objection = fmt::format("by the host's clock the program took {} with the winners, and {} without",
                                 time_text(tuned_us), time_text(original_us))};
}

}  // namespace warptune::program
