#include "tuner/explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/units.hpp"
#include "tuner/explain/causes.hpp"

namespace warptune {

struct Sampled {
    std::string failure;  // then there is no more
    Device device;
    Trace trace;
    std::vector<Pattern> patterns;
};

namespace {

constexpr std::size_t most_causes = 2;
constexpr double least_cost_share = 0.05;
constexpr double near_floor_ratio = 1.3;
constexpr double least_telling_gain = 1.1;
constexpr double least_proving_slowdown = 1.3;

// A cause that takes this share of the time comes before its symptom, whatever their prices. A thread for
// each row makes few threads, and more threads would only wait for the same atomics.
struct Precedence {
    std::string_view cause, symptom;
    double least_share;
};

constexpr std::array precedences{
    Precedence{"row_per_thread", "small_grid", 0.05}, Precedence{"atomics", "small_grid", 0.15},
    Precedence{"double_arithmetic", "instructions", 0.15},
    Precedence{"bank_conflicts", "low_occupancy", 0.25}, Precedence{"small_blocks", "low_occupancy", 0.05}};

std::optional<Bottleneck> bottleneck_of(std::string_view kind) {
    using enum Bottleneck;
    static const std::map<std::string_view, Bottleneck> by_kind{{"small_grid", small_grid},
                                                                {"small_blocks", small_blocks},
                                                                {"low_occupancy", low_occupancy},
                                                                {"row_per_thread", row_per_thread},
                                                                {"uncoalesced", uncoalesced},
                                                                {"array_of_structs", array_of_structs},
                                                                {"repeated_loads", repeated_loads},
                                                                {"repeated_stores", repeated_stores},
                                                                {"atomics", atomics},
                                                                {"bank_conflicts", bank_conflicts},
                                                                {"constant_memory", constant_memory},
                                                                {"division", division},
                                                                {"local_memory", local_memory},
                                                                {"double_arithmetic", double_arithmetic}};
    const auto found = by_kind.find(kind);
    return found == by_kind.end() ? std::nullopt : std::optional(found->second);
}

// Those that matter, the dearest first.
std::vector<Cause> rank_causes(const Evidence& evidence) {
    std::vector<Cause> causes = access_causes(evidence);
    std::ranges::move(thread_causes(evidence), std::back_inserter(causes));
    std::ranges::move(shared_causes(evidence), std::back_inserter(causes));
    // What a knob was measured to be worth counts for more than a price.
    const std::vector<KnobCredit>& credits = evidence.best.plan.credits;
    const std::string proved = !credits.empty() && credits.front().slowdown >= least_proving_slowdown
                                   ? winner_cause(evidence.best).kind
                                   : "";
    std::erase_if(causes, [&](const Cause& cause) {
        return cause.cost_us <= 0 ||
               (cause.cost_us < least_cost_share * evidence.time_us() && cause.diagnosis.kind != proved);
    });
    std::ranges::stable_sort(causes, std::greater(), &Cause::cost_us);
    const auto first_of = [&](std::string_view kind) {
        return std::ranges::find_if(causes, [&](const Cause& cause) { return cause.diagnosis.kind == kind; });
    };
    for (const Precedence& rule : precedences) {
        const auto cause = first_of(rule.cause), symptom = first_of(rule.symptom);
        if (cause != causes.end() && symptom < cause &&
            cause->cost_us >= rule.least_share * evidence.time_us())
            std::rotate(symptom, cause, cause + 1);
    }
    if (const auto cause = first_of(proved); cause != causes.end())
        std::rotate(causes.begin(), cause, cause + 1);
    return causes;
}

// At the line that has most of the heat, or else at the kernel's name.
Diagnosis placed(Diagnosis diagnosis, const Heat& heat, const Evidence& evidence, const SourceLines& lines) {
    std::map<SourceLine, double> by_line;
    for (const auto& [mark, amount] : heat)
        if (const auto line = lines.find(evidence.trace.marks.at(mark)); line != lines.end())
            by_line[line->second] += amount;
    if (const SourcePlace name = evidence.generator.examined().source.unit.kernel_parts().name->place;
        name.file)
        by_line.try_emplace({*name.file, name.line}, 0);
    if (by_line.empty()) return diagnosis;
    const SourceLine& hottest =
        std::ranges::max_element(by_line, {}, [](const auto& one) { return one.second; })->first;
    diagnosis.file = hottest.file;
    diagnosis.line = hottest.line;
    return diagnosis;
}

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

std::vector<Diagnosis> rank_findings(const Evidence& evidence, const SourceLines& lines) {
    const double bytes = needed_bytes(evidence);
    const Diagnosis floor = placed(floor_finding(evidence, bytes), {}, evidence, lines);
    if (floor.kind == "near_floor") return {floor};

    std::vector<Diagnosis> findings;
    // A buffer's loads and stores often have the same fault.
    std::set<std::pair<std::string, std::string>> told;
    for (const auto& [diagnosis, cost_us, heat] : rank_causes(evidence))
        if (findings.size() < most_causes && told.emplace(diagnosis.kind, diagnosis.subject).second)
            findings.push_back(placed(diagnosis, heat, evidence, lines));
    const Diagnosis none{"no_cause", "",
                         "Nothing that was sampled accounts for much of the time. Barriers, textures and the "
                         "launch itself are not sampled."};
    for (const Winner* winner : {&evidence.best, evidence.relaid})
        if (findings.empty() && winner && winner->speedup.value >= least_telling_gain)
            findings.push_back(placed(winner_cause(*winner), {}, evidence, lines));
    if (findings.empty()) findings.push_back(placed(none, {}, evidence, lines));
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
        std::vector<Pattern> patterns = measure_patterns(*trace);
        return std::make_shared<Sampled>(Sampled{
            .device = bench.info().device, .trace = std::move(*trace), .patterns = std::move(patterns)});
    } catch (const std::exception& error) {
        return std::make_shared<Sampled>(Sampled{.failure = error.what()});
    }
}

std::vector<Bottleneck> bottlenecks(const Observation& observation, const Generator& generator,
                                    const Device& device, const Baseline& baseline) try {
    if (!observation || !observation->failure.empty()) {
        constexpr double enough_threads = 1024;  // on a multiprocessor
        const Geometry geometry = evaluate(generator.call().launch, generator.call().sizes);
        double threads = 1;
        for (std::size_t axis = 0; axis < 3; axis++)
            threads *= 1.0 * geometry.grid[axis] * geometry.block[axis];
        if (threads >= enough_threads * device.multiprocessors) return {};
        return {Bottleneck::small_grid};
    }
    const Winner unbeaten{.is_original = true,
                          .time_us = baseline.time_us,
                          .original_time_us = baseline.time_us,
                          .copy_gb_per_s = baseline.copy_gb_per_s};
    std::vector<Bottleneck> found;
    for (const Cause& cause :
         rank_causes({generator, device, observation->trace, observation->patterns, unbeaten}))
        if (const auto one = bottleneck_of(cause.diagnosis.kind); one && std::ranges::count(found, *one) == 0)
            found.push_back(*one);
    return found;
} catch (const std::exception&) {
    return {};  // `explain` meets the same, and says so
}

std::future<SourceLines> start_source_lines(const Observation& observation, const Generator& generator) {
    if (!observation || !observation->failure.empty())
        return std::async(std::launch::deferred, [] { return SourceLines(); });
    return std::async(std::launch::async, find_source_lines, std::cref(generator));
}

std::optional<Explanation> explain(const Observation& observation, const Generator& generator,
                                   const std::vector<Winner>& winners, std::vector<std::string>& warnings,
                                   const SourceLines& lines) try {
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
    const std::vector<Pattern>& patterns = observation->patterns;
    const Evidence evidence{
        generator, observation->device, trace, patterns, *best, relaid == winners.end() ? nullptr : &*relaid};
    Explanation explanation{.registers = trace.residency.registers,
                            .local_bytes = trace.residency.local_bytes,
                            .occupancy = evidence.occupancy(),
                            .waves = evidence.waves(),
                            .needed_bytes = needed_bytes(evidence),
                            .findings = rank_findings(evidence, lines)};
    explanation.traffic.reserve(patterns.size());
    for (const Pattern& pattern : patterns) explanation.traffic.push_back(pattern.traffic);
    return explanation;
} catch (const std::exception& error) {
    // The winners are not stored yet, and are worth more than this.
    warnings.push_back(fmt::format("there is no explanation: {}", error.what()));
    return std::nullopt;
}

}  // namespace warptune
