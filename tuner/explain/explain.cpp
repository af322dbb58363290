#include "tuner/explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/units.hpp"
#include "tuner/explain/causes.hpp"

namespace warptune {

struct Sampled {
    std::string failure;  // then there is no more
    Device device;
    Trace trace;
};

namespace {

constexpr std::size_t most_causes = 2;
constexpr double least_cost_share = 0.05;
constexpr double near_floor_ratio = 1.3;

double needed_bytes(const Evidence& evidence) {
    if (evidence.generator.problem().moved_bytes) return evidence.best.moved_bytes;
    double bytes = 0;
    for (const Pattern& pattern : evidence.patterns) bytes += pattern.needed_bytes;
    return bytes;
}

Diagnosis floor_finding(const Evidence& evidence, double bytes) {
    const double floor_us = evidence.copy_us(bytes);
    const std::string moving =
        fmt::format("moving its {} at the copy rate would take {}",
                    bytes_text(static_cast<std::uint64_t>(bytes)), time_text(floor_us));
    // A winner can show that the floor is none, as when the data stays in a warm cache.
    if (evidence.time_us() <= near_floor_ratio * std::min(floor_us, evidence.best.time_us.value))
        return {
            "near_floor", "",
            fmt::format(
                "The original is near the floor: it takes {}, and {}. Only moving fewer bytes can gain much.",
                time_text(evidence.time_us()), moving)};
    const auto times_floor = [&](const Estimate& time_us) { return time_us.value / floor_us; };
    std::string text = fmt::format("The floor: {}. The original takes {:.1f} times that", moving,
                                   times_floor(evidence.best.original_time_us));
    if (!evidence.best.is_original)
        text += fmt::format(", the winner {:.1f} times", times_floor(evidence.best.time_us));
    if (evidence.relaid)
        text += fmt::format(", the re-laid winner {:.1f} times", times_floor(evidence.relaid->time_us));
    return {"floor", "", text + '.'};
}

std::vector<Diagnosis> rank_findings(const Evidence& evidence) {
    const double bytes = needed_bytes(evidence);
    const Diagnosis floor = floor_finding(evidence, bytes);
    if (floor.kind == "near_floor") return {floor};

    std::vector<Cause> causes = access_causes(evidence);
    std::ranges::copy(thread_causes(evidence), std::back_inserter(causes));
    std::ranges::stable_sort(causes, std::greater(), &Cause::cost_us);
    std::vector<Diagnosis> findings;
    // A buffer's loads and stores often have the same fault.
    std::set<std::pair<std::string, std::string>> told;
    for (const auto& [diagnosis, cost_us] : causes)
        if (findings.size() < most_causes && cost_us >= least_cost_share * evidence.time_us() &&
            told.emplace(diagnosis.kind, diagnosis.subject).second)
            findings.push_back(diagnosis);
    if (findings.empty())
        findings.push_back(
            {"no_cause", "",
             "Nothing that was sampled accounts for much of the time. Barriers, shared memory, "
             "textures and the launch itself are not sampled."});
    if (bytes > 0) findings.push_back(floor);
    return findings;
}

}  // namespace

std::future<Tracer> start_tracer(const Generator& generator) {
    return std::async(std::launch::async, build_tracer, std::cref(generator));
}

Observation observe(std::future<Tracer> tracer, Bench& bench) {
    try {
        std::optional<Trace> trace = trace_original(tracer.get(), bench);
        if (!trace) return nullptr;
        return std::make_shared<Sampled>(Sampled{.device = bench.info().device, .trace = std::move(*trace)});
    } catch (const std::exception& error) {
        return std::make_shared<Sampled>(Sampled{.failure = error.what()});
    }
}

std::optional<Explanation> explain(const Observation& observation, const Generator& generator,
                                   const std::vector<Winner>& winners,
                                   std::vector<std::string>& warnings) try {
    const auto best = std::ranges::find(winners, WinnerKind::drop_in, &Winner::kind);
    if (!observation || best == winners.end()) return std::nullopt;
    if (!observation->failure.empty()) {
        warnings.push_back(
            fmt::format("there is no explanation, since an instrumented copy of the original failed: {}",
                        observation->failure));
        return std::nullopt;
    }
    const Trace& trace = observation->trace;
    const auto relaid = std::ranges::find(winners, WinnerKind::relaid, &Winner::kind);
    const std::vector<Pattern> patterns = measure_patterns(trace);
    const Evidence evidence{
        generator, observation->device, trace, patterns, *best, relaid == winners.end() ? nullptr : &*relaid};
    Explanation explanation{.registers = trace.residency.registers,
                            .local_bytes = trace.residency.local_bytes,
                            .occupancy = evidence.occupancy(),
                            .waves = evidence.waves(),
                            .needed_bytes = needed_bytes(evidence),
                            .findings = rank_findings(evidence)};
    explanation.traffic.reserve(patterns.size());
    for (const Pattern& pattern : patterns) explanation.traffic.push_back(pattern.traffic);
    return explanation;
} catch (const std::exception& error) {
    // The winners are not stored yet, and are worth more than this.
    warnings.push_back(fmt::format("there is no explanation: {}", error.what()));
    return std::nullopt;
}

}  // namespace warptune
