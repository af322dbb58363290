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
// A host that takes less of the GPU's time than this works meanwhile, or waits in a way that is not seen.
constexpr double least_host_share = 0.8;

// What `run` may cost once, at the first launches. Winners with this gain on the GPU are forgiven it.
constexpr double first_routing_us = 200;
constexpr double repaying_speedup = 1.25;

// What a slow host takes to make a launch, and the fewest launches at which that is more than its start-up.
constexpr double slow_launch_us = 6;
constexpr double many_launches = 1000;

std::optional<Comparison> measure_host(const HostTrial& trial) {
    std::vector<double> original_us, tuned_us;
    const auto run = [&](bool with_winners) {
        const std::optional<double> time_us = trial.time_us(with_winners);
        if (time_us) (with_winners ? tuned_us : original_us).push_back(*time_us);
        return time_us >= least_host_share * (with_winners ? trial.gpu.tuned_us : trial.gpu.original_us);
    };
    const auto medians_of = [&](std::size_t rounds) -> std::optional<Comparison> {
        while (tuned_us.size() < rounds)
            if (!run(false) || !run(true)) return std::nullopt;
        return Comparison{median(original_us).value, median(tuned_us).value};
    };
    const std::optional<Comparison> times = medians_of(trial.rounds);
    // One process's host can be a tenth slower than the next one's.
    return times && times->speedup() < 1 ? medians_of(3 * trial.rounds) : times;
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
    const std::optional<Comparison> times = trial.time_us ? measure_host(trial) : std::nullopt;
    if (!times) return {.warning = warning_of_pace(trial)};
    const auto [original_us, tuned_us] = *times;
    if (tuned_us <= most_slowdown * original_us) return {times};
    if (tuned_us - original_us <= first_routing_us && trial.gpu.speedup() >= repaying_speedup)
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
