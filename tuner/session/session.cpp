#include "tuner/session/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "tuner/explain/explain.hpp"
#include "tuner/problem/text_file.hpp"
#include "tuner/problem/units.hpp"
#include "tuner/session/finals.hpp"
#include "tuner/session/search.hpp"

namespace warptune {
namespace {

RunInfo describe_run(const Tools& tools, const SessionOptions& options) {
    const Problem& problem = tools.generator.problem();
    const DeviceInfo& info = tools.bench.info();
    const bool built_in = problem.file.string().starts_with(built_in_folder);
    return {.device = info.device,
            .toolchain = {.driver = info.driver,
                          .nvrtc = tools.pool.info().version,
                          .power_mode = info.power_mode},
            .subject = {.name = problem.name,
                        .sizes = problem.sizes,
                        .input = problem.input,
                        .cache = options.cache,
                        .source_hash = tools.generator.source_hash(),
                        .call_hash = tools.generator.call_hash(),
                        .path = built_in ? problem.file : std::filesystem::weakly_canonical(problem.file),
                        .text = tools.generator.source_text()},
            .strategy = options.strategy,
            .seed = options.seed};
}

// 0 if it is not known. A problem that does not state it is taken to touch all of each buffer, unless the
// times show that it cannot have drawn all of that from memory.
double moved_bytes(const Generator& generator, const Baseline& baseline, const std::vector<Winner>& winners) {
    const Call& call = generator.call();
    if (const auto& stated = generator.problem().moved_bytes) return stated->evaluate(call.sizes).as_float();
    double total = 0;
    for (const Buffer& buffer : call.buffers) {
        const bool updated = buffer.has_contents() && std::ranges::count(baseline.written, buffer.name) > 0;
        if (buffer.same_as.empty())
            total += static_cast<double>(length(buffer, call.sizes) * buffer.element.size_bytes) *
                     (updated ? 2 : 1);
    }
    const auto too_fast = [&](const Winner& winner) {
        return total / winner.time_us.value / 1000 > 1.25 * baseline.copy_gb_per_s;
    };
    return std::ranges::any_of(winners, too_fast) ? 0 : total;
}

// A kernel is timed in the search and again in the finals, and the two should agree.
// `search_detail` marks the search's times on the finals' GPU.
std::optional<std::string> drift_warning(const Outcome& outcome, const Space& space,
                                         const std::string& search_detail) {
    std::vector<std::pair<double, double>> pairs{
        {outcome.baseline.time_us.value, outcome.best.original_time_us.value}};
    for (const Winner* winner : {&outcome.best, outcome.best_relaid ? &*outcome.best_relaid : nullptr}) {
        const std::optional<Config> config = winner ? space.find(winner->config) : std::nullopt;
        for (const Tried& tried : outcome.search.tried)
            if (tried.measurement.status == Status::ok && tried.config == config &&
                tried.measurement.detail == search_detail)
                pairs.emplace_back(tried.measurement.time_us.value, winner->time_us.value);
    }
    for (const auto& [earlier_us, later_us] : pairs)
        if (!times_agree(earlier_us, later_us))
            return fmt::format(
                "one kernel took {} earlier and {} in the finals, so other load or the clocks changed. "
                "The figures are the finals', but the search may have missed a faster variant; "
                "--fresh measures all again",
                time_text(earlier_us), time_text(later_us));
    if (const Estimate& time_us = outcome.best.original_time_us; !times_agree(time_us.low, time_us.high))
        return fmt::format(
            "the original's time in the finals is known only to lie from {} to {}, which can hide a gain; "
            "see that nothing else uses the GPU, and tune again",
            time_text(time_us.low), time_text(time_us.high));
    return std::nullopt;
}

void warn_of_gpus(const std::map<std::string, GpuShare>& gpus, const Baseline& baseline,
                  std::vector<std::string>& warnings) {
    const double original_us = baseline.time_us.value;
    for (const auto& [name, share] : gpus) {
        if (!share.why_lost.empty())
            warnings.push_back(
                fmt::format("{} was lost, and the others took over its work: {}", name, share.why_lost));
        else if (std::abs(share.original_us - original_us) > 0.1 * original_us + 2)
            warnings.push_back(
                fmt::format("the original took {} on {}, and {} in the finals; one of the two may be busy "
                            "or held to lower clocks",
                            time_text(share.original_us), name, time_text(original_us)));
    }
}

// On the first card that lasts through them, which is left at the front.
std::vector<Winner> run_finals_on_one(const Tools& tools, std::vector<Card>& cards, const Runnable& original,
                                      const Overrule& overrule, Outcome& outcome) {
    std::erase_if(cards, [](const Card& card) { return !card.baseline; });
    for (;; cards.erase(cards.begin())) {
        const Card& card = cards.front();
        const auto overrule_if_working = [&](const Tried& verdict) {
            if (!outcome.run.device.replayed) require_working(card, original);
            overrule(verdict);
        };
        try {
            outcome.baseline = *card.baseline;
            return run_finals({tools.generator, tools.pool, tools.builder, *card.bench}, original,
                              outcome.baseline, outcome.search.tried, overrule_if_working);
        } catch (const std::runtime_error& error) {
            if (cards.size() == 1) throw;
            outcome.search.gpus[card.name].why_lost = error.what();
        }
    }
}

}  // namespace

BenchSetup describe_setup(const Tools& tools, const SessionOptions& options) {
    BenchSetup setup = make_setup(tools.generator, tools.builder);
    setup.cache = options.cache;
    setup.timeout_s = options.timeout_s;
    setup.max_memory_bytes = options.max_memory_bytes;
    return setup;
}

Outcome tune(const Tools& tools, Team team, Store& store, const SessionOptions& options) {
    const BenchSetup setup = describe_setup(tools, options);
    Outcome outcome{.run = describe_run(tools, options)};
    const RunId run = store.begin_run(outcome.run);
    std::vector<Card>& cards = team.cards;
    const std::string first_gpu = cards.front().name;
    Observation observation;
    {
        Pipeline pipeline(tools, cards.size());
        team.elsewhere.insert(team.elsewhere.begin(), &pipeline);
        // The first variants compile while the devices make the data.
        Search search(tools, store, run, options, team.elsewhere);
        for (Card& card : std::span(cards).subspan(1)) pipeline.start_measuring(card, setup);
        cards.front().baseline = outcome.baseline = tools.bench.prepare(setup);
        observation = observe(tools.generator, tools.bench);
        pipeline.start_measuring(cards.front(), setup);
        outcome.search = search.run(first_gpu, outcome.baseline);
    }

    const auto overrule = [&](const Tried& verdict) {
        store.add(run, verdict.measurement);
        std::ranges::find(outcome.search.tried, verdict.config, &Tried::config)->measurement =
            verdict.measurement;
    };
    std::vector<Winner> winners = run_finals_on_one(tools, cards, setup.original, overrule, outcome);
    const double moved = moved_bytes(tools.generator, outcome.baseline, winners);
    for (Winner& winner : winners) {
        winner.moved_bytes = moved;
        winner.copy_gb_per_s = outcome.baseline.copy_gb_per_s;
        if (winner.kind == WinnerKind::drop_in) outcome.best = winner;
        if (winner.kind == WinnerKind::relaid) outcome.best_relaid = winner;
    }
    const std::string& finals_gpu = cards.front().name;
    if (const auto warning = drift_warning(outcome, tools.generator.space(),
                                           finals_gpu == first_gpu ? "" : timed_on(finals_gpu)))
        outcome.warnings.push_back(*warning);
    warn_of_gpus(outcome.search.gpus, outcome.baseline, outcome.warnings);
    outcome.explanation = explain(observation, tools.generator, winners, outcome.warnings);
    if (outcome.explanation) store.explain(run, *outcome.explanation);
    outcome.elapsed_s = options.since_start.elapsed_s();
    store.finish_run(run, winners, outcome.elapsed_s);
    return outcome;
}

}  // namespace warptune
