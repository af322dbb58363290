#include "tuner/session/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <span>

#include "core/text_file.hpp"
#include "core/units.hpp"
#include "tuner/explain/explain.hpp"
#include "tuner/generator/origin_reader.hpp"
#include "tuner/session/energy.hpp"
#include "tuner/session/finals.hpp"
#include "tuner/session/race.hpp"
#include "tuner/session/search.hpp"
#include "tuner/session/warnings.hpp"

namespace warptune {
namespace {

// How many launches of a slow kernel a budget must hold to afford an explanation, and a search of whole
// launches.
constexpr double launches_to_explain = 50;
constexpr double launches_to_search = 500;

CacheMode cache_mode(const Problem& problem, const SessionOptions& options) {
    return options.cache.value_or(problem.runs_warm ? CacheMode::warm : CacheMode::cold);
}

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
                        .cache = cache_mode(problem, options),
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
    for (const Buffer* memory : buffers_and_regions(call)) {
        const Buffer& buffer = *memory;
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

// On the first GPU that lasts through them, which is left at the front. Sets the result's baseline.
std::vector<Winner> run_finals_on_one(const Tools& tools, std::vector<SessionGpu>& gpus,
                                      const BenchSetup& setup, const Overrule& overrule, const Budget& budget,
                                      RunResult& result) {
    const Runnable& original = setup.original;
    std::erase_if(gpus, [](const SessionGpu& gpu) { return !gpu.baseline; });
    for (;; gpus.erase(gpus.begin())) {
        const SessionGpu& gpu = gpus.front();
        const auto overrule_if_working = [&](const Tried& verdict) {
            if (!result.run.device.replayed) require_working(gpu, original);
            overrule(verdict);
        };
        try {
            const Tools on_gpu{tools.generator, tools.pool, tools.builder, *gpu.bench};
            Baseline& baseline = result.baseline = *gpu.baseline;
            baseline.racing_buffer = find_racing_buffer(on_gpu, setup, baseline, result.search.tried);
            return run_finals(on_gpu, original, baseline, result.search.tried, overrule_if_working, budget,
                              result.warnings);
        } catch (const std::runtime_error& error) {
            if (gpus.size() == 1) throw;
            result.search.gpus[gpu.name].why_lost = error.what();
        }
    }
}

}  // namespace

BenchSetup describe_setup(const Tools& tools, const SessionOptions& options) {
    BenchSetup setup = make_setup(tools.generator, tools.builder);
    setup.cache = cache_mode(tools.generator.problem(), options);
    setup.timeout_s = options.timeout_s;
    setup.max_memory_bytes = options.max_memory_bytes;
    return setup;
}

RunResult run_session(const Tools& tools, GpuGroup group, Store& store, const SessionOptions& options) {
    // These compile while the source and the data are hashed.
    std::future<BenchSetup> described =
        std::async(std::launch::async, [&] { return describe_setup(tools, options); });
    std::future<Tracer> tracer = start_tracer(tools.generator);
    RunResult result{.run = describe_run(tools, options),
                     .knobs = tools.generator.space().knobs(),
                     .notes = tools.generator.notes(),
                     .states_moved_bytes = tools.generator.problem().moved_bytes.has_value()};
    const OriginReader origin_reader(tools.generator);
    const BenchSetup setup = described.get();
    const RunId run = store.begin_run(result.run);
    std::vector<SessionGpu>& gpus = group.gpus;
    const std::string first_gpu = gpus.front().name;
    Observation observation;
    {
        Pipeline pipeline(tools, gpus.size());
        group.remote.insert(group.remote.begin(), &pipeline);
        // The first variants compile while the devices make the data.
        Search search(tools, store, run, options, group.remote);
        for (SessionGpu& gpu : std::span(gpus).subspan(1)) pipeline.start_measuring(gpu, setup);
        gpus.front().baseline = result.baseline = tools.bench.prepare(setup);
        const double original_us = result.baseline.time_us.value;
        const double budget_us = 1e6 * options.budget.seconds.value_or(HUGE_VAL);
        const bool is_slow = result.baseline.is_slow() && !result.run.device.replayed;
        if (!is_slow || budget_us > launches_to_explain * original_us)
            observation = observe(std::move(tracer), tools.bench);
        else
            result.warnings.emplace_back(
                "there is no explanation, since sampling so slow a kernel would take much of the budget");
        // Several GPUs share a search by their whole launches' times.
        if (is_slow && !gpus.front().one_of_several && budget_us < launches_to_search * original_us)
            gpus.front().screening = Screening(tools.generator, tools.bench, setup.original, original_us,
                                               std::min(slow_kernel_us / 4, budget_us / launches_to_search));
        pipeline.start_measuring(gpus.front(), setup);
        result.search =
            search.run(first_gpu, result.baseline,
                       bottlenecks(observation, tools.generator, result.run.device, result.baseline));
    }
    std::future<SourceLines> lines = start_source_lines(observation, tools.generator);

    const auto overrule = [&](const Tried& verdict) {
        store.add(run, verdict.measurement);
        // A general variant may be one that the search did not try.
        std::vector<Tried>& tried = result.search.tried;
        const auto known = std::ranges::find(tried, verdict.config, &Tried::config);
        (known == tried.end() ? tried.emplace_back(verdict) : *known).measurement = verdict.measurement;
    };
    std::vector<Winner> winners = run_finals_on_one(tools, gpus, setup, overrule, options.budget, result);
    while (!measure_energy({tools.generator, tools.pool, tools.builder, *gpus.front().bench}, setup.original,
                           overrule, options, winners, result))
        winners = run_finals_on_one(tools, gpus, setup, overrule, options.budget, result);
    const double moved = moved_bytes(tools.generator, result.baseline, winners);
    const std::string& racing = result.baseline.racing_buffer;
    const std::string race = racing.empty() ? "" : race_text(setup.order, racing);
    // These are stored with the winners, since they hold wherever one is used.
    std::vector<std::string> lasting;
    if (!race.empty())
        lasting.push_back(fmt::format(
            "the original's {}. No output is the right one, and a winner may give another", race));
    if (auto warning = program_warning(tools.generator, result.run, winners.front().original_time_us.value))
        lasting.push_back(std::move(*warning));
    if (auto warning = texture_warning(tools.generator.problem(), tools.generator.call()))
        lasting.push_back(std::move(*warning));
    result.warnings.insert(result.warnings.begin(), lasting.begin(), lasting.end());
    for (Winner& winner : winners) {
        winner.plan.variations = result.baseline.variations;
        winner.plan.races = !race.empty();
        winner.plan.warnings = lasting;
        winner.moved_bytes = moved;
        winner.copy_gb_per_s = result.baseline.copy_gb_per_s;
        if (winner.objective == Objective::energy)
            result.best_energy = winner;
        else if (winner.kind == WinnerKind::drop_in)
            result.best = winner;
        if (winner.kind == WinnerKind::relaid) result.best_relaid = winner;
    }
    const std::string& finals_gpu = gpus.front().name;
    if (const auto warning =
            drift_warning(result, tools.generator.space(), finals_gpu == first_gpu ? "" : finals_gpu))
        result.warnings.push_back(*warning);
    if (auto warning = short_search_warning(result.search, options.budget))
        result.warnings.push_back(std::move(*warning));
    if (auto warning = overtime_warning(result.baseline, options.since_start.elapsed_s() - result.energy_s,
                                        options.budget))
        result.warnings.push_back(std::move(*warning));
    warn_of_gpus(result.search.gpus, result.baseline, result.warnings);
    result.explanation = explain(observation, tools.generator, winners, result.warnings, lines.get());
    if (result.explanation && !race.empty()) {
        std::vector<Diagnosis>& findings = result.explanation->findings;
        findings.insert(findings.begin(), {"race", racing, fmt::format("Its {}.", race), findings.back().file,
                                           findings.back().line});
    }
    if (result.explanation) store.explain(run, *result.explanation);
    store.note_origin(run, origin_reader.origin(winners));
    result.elapsed_s = options.since_start.elapsed_s();
    store.finish_run(run, winners, result.elapsed_s);
    return result;
}

}  // namespace warptune
