#include "tuner/program/host_trial.hpp"

#include <fmt/format.h>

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

struct HostSamples {
    std::vector<double> original_us, tuned_us;

    // False if a run gave no time, or too little.
    bool take(const HostTrial& trial, std::size_t rounds) {
        const auto add = [&](bool with_winners, std::vector<double>& times_us, double gpu_us) {
            return times_us.emplace_back(trial.time_us(with_winners).value_or(0)) > least_host_share * gpu_us;
        };
        while (tuned_us.size() < rounds)
            if (!add(false, original_us, trial.gpu.original_us) || !add(true, tuned_us, trial.gpu.tuned_us))
                return false;
        return true;
    }

    Comparison medians() const { return {median(original_us).value, median(tuned_us).value}; }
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
    if (loading_us + awaited_launch_us * trial.launches <= negligible_host_share * trial.gpu.tuned_us)
        return {};
    HostSamples samples;
    if (!trial.time_us || !samples.take(trial, trial.rounds)) return {.warning = warning_of_pace(trial)};
    if (saves_too_little(trial, samples.medians()))
        return {
            .objection = fmt::format(
                "the program's kernels took {} with the winners, and {} without, which saves less than it "
                "costs to route their first launches; tune a longer run",
                time_text(trial.gpu.tuned_us), time_text(trial.gpu.original_us))};
    if (samples.medians().speedup() >= 1 || trial.rounds < least_rounds) return {samples.medians()};
    if (!samples.take(trial, further_rounds_factor * trial.rounds))
        return {.warning = warning_of_pace(trial)};

    const Comparison times = samples.medians();
    const auto [original_us, tuned_us] = times;
    if (tuned_us <= most_slowdown * original_us || speedup(samples.original_us, samples.tuned_us).high >= 1)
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
