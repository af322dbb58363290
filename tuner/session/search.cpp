#include "tuner/session/search.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "tuner/session/energy.hpp"
#include "tuner/session/finals.hpp"
#include "tuner/session/turns.hpp"
#include "tuner/transforms/knob_names.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_hints = 32;
// Of the best guesses. Failures among them do not count.
constexpr std::size_t most_confirmed = 6;
constexpr std::size_t opening_tries = 12;
// About what it takes to load, verify and time a quick variant.
constexpr double try_overhead_us = 5000;

}  // namespace

Search::Search(const Tools& tools, Store& store, RunId run, const SessionOptions& options,
               const std::vector<Evaluator*>& evaluators)
    : tools_(tools),
      store_(store),
      run_(run),
      options_(options),
      space_(tools.bench.measurable(tools.generator.space())),
      has_seeds_(tools.generator.starting_points().size() > 1),
      local_(*evaluators.front()),
      scheduler_(evaluators, options.budget.count) {
    result_.space = space_.size();
    const StrategyOptions settings{.seed = options.seed, .hints = hints()};
    const Expression& relaid = tools.generator.is_relaid();
    if (relaid.constant()) {
        parts_[relaid.constant()->truthy()].strategy = make_strategy(options.strategy, space_, settings);
    } else {
        const Expression drop_in = Expression::parse("not relaid").replace({{"relaid", relaid}});
        parts_[0].strategy = make_strategy(options.strategy, space_.where(drop_in), settings);
        parts_[1].strategy = make_strategy(options.strategy, space_.where(relaid), settings);
    }
    for (Measurement& known : store.known(run)) {
        const std::optional<Config> config = space_.find(known.config);
        if (!config || !space_.contains(*config) || !still_holds(known)) continue;
        parts_[is_relaid(known.config)].asked++;
        take({*config, std::move(known), true});
    }
    result_.reused = result_.tried.size();
    if (!has_seeds_) {
        top_up();
    } else if (result_.reused == 0) {
        std::vector<Config> seeds = tools.generator.starting_points();
        std::erase_if(seeds, [&](const Config& seed) { return !space_.contains(seed); });
        seeds.resize(std::min(seeds.size(), options.budget.count.value_or(SIZE_MAX)));
        evaluators.front()->precompile(seeds);
    }
}

void Search::begin(const Baseline& baseline, const std::vector<Bottleneck>& bottlenecks) {
    original_us_ = baseline.time_us.value;
    Opening opening{tools_.generator.starting_points(bottlenecks), original_us_, try_overhead_us};
    for (std::size_t index = 0; index < space_.knobs().size(); index++)
        if (knob::is_dear(space_.knobs()[index].name)) opening.dear_knobs.push_back(index);
    // The first is the kernel as written, whose time is known.
    if (original_us_ > try_overhead_us)
        std::rotate(opening.seeds.begin(), opening.seeds.begin() + 1, opening.seeds.end());
    for (const Part& part : parts_)
        if (part.strategy) part.strategy->begin(opening);
    top_up();
}

bool Search::is_relaid(const Scope& values) const {
    return tools_.generator.is_relaid().evaluate(values).truthy();
}

// What did well at other sizes or on other devices, and then the first values, unless those are a seed.
std::vector<Config> Search::hints() const {
    std::vector<Config> configs;
    for (const Scope& values : store_.hints(run_, most_hints))
        if (const auto config = space_.find(values)) configs.push_back(*config);
    if (!has_seeds_) configs.push_back(tools_.generator.starting_points().front());
    return configs;
}

bool Search::still_holds(const Measurement& stored) const {
    if (options_.fresh || stored.is_transient) return false;
    // A limit is stored to six digits.
    const double timeout_s = options_.timeout_s.value_or(default_timeout_s);
    return stored.status != Status::timeout ||
           (stored.timeout_s && std::abs(*stored.timeout_s - timeout_s) <= 1e-5 * timeout_s);
}

void Search::take(Tried tried, double scale) {
    const Measurement& measurement = tried.measurement;
    Part& part = parts_[is_relaid(measurement.config)];
    std::optional<double> time_us;
    if (measurement.status == Status::ok) time_us = scale * measurement.time_us.value;
    part.strategy->tell(tried.config, time_us);
    part.dry = false;
    if (time_us) part.best_us = std::min(*time_us, part.best_us.value_or(*time_us));
    if (time_us && has_seeds_ && !tried.reused) part.spent_us += *time_us;
    failed_ += !time_us;
    if (time_us) tried.measurement.config.clear();
    result_.tried.push_back(std::move(tried));
}

void Search::take_guess(Tried tried) {
    Part& part = parts_[0];
    part.strategy->tell(tried.config, tried.measurement.time_us.value);
    part.dry = false;
    guesses_.push_back(std::move(tried));
}

// Verifies and times the best guesses whole, for as long as one could be the fastest and there is time. The
// first that passes is taken whatever the time.
void Search::confirm_guesses(const Baseline& baseline) {
    std::ranges::stable_sort(guesses_, {}, [](const Tried& one) { return one.measurement.time_us.value; });
    result_.screened = guesses_.size();
    const Stopwatch watch;
    std::set<std::string> seen;
    std::size_t passed = 0;
    for (const Tried& guess : guesses_) {
        const double guess_us = guess.measurement.time_us.value;
        const double best_us = std::min(baseline.time_us.value, parts_[0].best_us.value_or(HUGE_VAL));
        const double allowed_s = options_.budget.seconds.value_or(0) / (passed > 0 ? 8 : 1);
        const bool is_late = !seen.empty() && watch.elapsed_s() + 1e-6 * guess_us > allowed_s;
        if (passed == most_confirmed || guess_us > 1.05 * best_us || is_late) return;
        const std::string& code_hash = guess.measurement.code_hash;
        if (!code_hash.empty() && seen.contains(code_hash)) continue;
        seen.insert(code_hash);
        const Candidate candidate = make_candidates(tools_.generator, tools_.builder, {guess.config}).front();
        Measurement measurement = candidate.status == Status::ok
                                      ? tools_.bench.measure(candidate.runnable, best_us)
                                      : candidate.failure();
        measurement.config = guess.measurement.config;
        measurement.code_hash = code_hash;
        measurement.found_at_s = options_.since_start.elapsed_s();
        store_.add(run_, measurement);
        if (measurement.status == Status::ok) {
            passed++;
            parts_[0].best_us = std::min(measurement.time_us.value, parts_[0].best_us.value_or(HUGE_VAL));
            measurement.config.clear();
        }
        result_.tried.push_back({guess.config, std::move(measurement)});
        result_.screened--;
    }
}

Search::Part* Search::next_part() {
    const auto standing = [&](const Part& part) -> Standing {
        if (!part.strategy || part.dry) return {Stage::over};
        // A slow try counts as several, so that a part with only slow variants does not take all the time.
        const double expected_us = std::min(original_us_, part.best_us.value_or(HUGE_VAL));
        const auto unheard = static_cast<double>(part.outstanding + (&part != parts_.data()));
        const double further_tries = (part.spent_us + unheard * expected_us) / try_overhead_us;
        return {stage_of(part.strategy->converged(),
                         part.best_us || (&part == parts_.data() && !guesses_.empty()), part.asked,
                         options_.budget.stop_early),
                part.asked + static_cast<std::size_t>(further_tries)};
    };
    const std::optional<bool> relaid = is_relaid_next(standing(parts_[0]), standing(parts_[1]));
    return relaid ? &parts_[*relaid] : nullptr;
}

std::vector<Config> Search::ask(std::size_t count) {
    const std::size_t asked = parts_[0].asked + parts_[1].asked;
    const std::size_t allowed = options_.budget.count.value_or(SIZE_MAX);
    for (Part* part = nullptr; asked < allowed && (part = next_part());) {
        std::vector<Config> configs = part->strategy->ask(std::min(count, allowed - asked));
        part->dry = configs.empty();
        part->asked += configs.size();
        part->outstanding += configs.size();
        if (!configs.empty()) return configs;
    }
    return {};
}

void Search::top_up() {
    scheduler_.top_up([this](std::size_t count) { return ask(count); });
}

std::optional<Ending> Search::ending(const Baseline& baseline, double searched_s) {
    if (options_.stop_requested && options_.stop_requested()) return Ending::interrupted;
    const Budget& budget = options_.budget;
    const std::size_t tried = result_.tried.size() + guesses_.size();
    if (parts_[0].outstanding + parts_[1].outstanding == 0) {
        if (result_.space.exact && static_cast<double>(tried) >= result_.space.count)
            return Ending::exhausted;
        if (budget.count && tried >= *budget.count) return Ending::budget;
        const bool all_dry =
            std::ranges::all_of(parts_, [](const Part& part) { return !part.strategy || part.dry; });
        return all_dry ? Ending::exhausted : Ending::converged;
    }
    // However short the budget, a run tries something. Where loading the data or making the reference took
    // most of it, stopping at once would waste that, and the likeliest winners are among the first tries.
    if (!budget.seconds || tried == result_.reused) return std::nullopt;
    const bool is_opening = !baseline.is_slow() && tried < opening_tries;
    if (searched_s < *budget.seconds / (is_opening ? 1 : 3)) return std::nullopt;
    const double reserve_s = std::min(expected_finals_s(baseline, local_.throughput()),
                                      *budget.seconds * (baseline.is_slow() ? 1 : 0.3)) +
                             energy_reserve_s(tools_.bench, baseline, options_);
    if (options_.since_start.elapsed_s() > *budget.seconds - reserve_s) return Ending::budget;
    return std::nullopt;
}

void Search::report(const Baseline& baseline) const {
    if (!options_.on_progress) return;
    const Budget& budget = options_.budget;
    const double elapsed_s = options_.since_start.elapsed_s();
    const double to_try = std::min(result_.space.count, static_cast<double>(budget.count.value_or(SIZE_MAX)));
    const double fraction = std::max(static_cast<double>(result_.tried.size()) / std::max(to_try, 1.0),
                                     budget.seconds ? elapsed_s / *budget.seconds : 0);
    options_.on_progress({.tried = result_.tried.size() + guesses_.size(),
                          .failed = failed_,
                          .fraction = std::min(fraction, 1.0),
                          .elapsed_s = elapsed_s,
                          .original_us = baseline.time_us.value,
                          .best_us = parts_[0].best_us,
                          .best_relaid_us = parts_[1].best_us});
}

SearchResult Search::run(const std::string& gpu, const Baseline& baseline,
                         const std::vector<Bottleneck>& bottlenecks) {
    const Stopwatch watch;
    if (has_seeds_) begin(baseline, bottlenecks);
    const auto collect = [&] {
        for (auto& [tried, measured_on, original_us, is_guess] : scheduler_.collect()) {
            if (is_guess) {
                parts_[0].outstanding--;
                take_guess(std::move(tried));
                continue;
            }
            Measurement& measurement = tried.measurement;
            measurement.relaid = is_relaid(measurement.config);
            measurement.found_at_s = options_.since_start.elapsed_s();
            const bool elsewhere = measurement.status == Status::ok && measured_on != gpu;
            if (elsewhere) measurement.other_gpu = measured_on;
            store_.add(run_, measurement);
            parts_[measurement.relaid].outstanding--;
            take(std::move(tried), elsewhere ? baseline.time_us.value / original_us : 1);
        }
        report(baseline);
    };
    std::optional<Ending> end;
    while (!(end = ending(baseline, watch.elapsed_s()))) {
        collect();
        top_up();
    }
    scheduler_.stop();
    while (!scheduler_.stopped()) collect();
    confirm_guesses(baseline);
    result_.ending = *end;
    result_.search_s = watch.elapsed_s();
    result_.measuring_s = scheduler_.measuring_s();
    result_.gpus = scheduler_.shares();
    return std::move(result_);
}

}  // namespace warptune
