#include "tuner/session/energy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "core/input_error.hpp"

namespace warptune {
namespace {

constexpr std::size_t usual_rounds = 3;
constexpr std::size_t deciding_rounds = 5;
// Unasked, it may add this much to the time that the run has taken.
constexpr double most_added_share = 1.0 / 3;
constexpr std::size_t most_challengers = 6;
// A slower variant would have to draw a fifth less power just to break even.
constexpr double challenger_slowdown = 1.25;
// One round cannot tell a smaller saving.
constexpr double least_heat_gain = 1.02;

// A card's sensor moves every 100 ms, to a mean of up to the last 100. A Jetson's clocks follow the load
// slowly, and its monitors average.
MeterPlan meter_plan(const DeviceInfo& device, std::size_t rounds, bool is_brief) {
    if (device.integrated) return {rounds, 0.5, 0.25};
    return {rounds, 0.2, is_brief ? 0.1 : 0.15};
}

// For the original, the winner and the flush, on a worker that must first make the data again.
double unasked_cost_s(const DeviceInfo& device, const Baseline& baseline) {
    const MeterPlan plan = meter_plan(device, usual_rounds, true);
    const double round_s = 3 * (plan.settle_s + 2 * plan.span_s) + 2 * 8e-6 * baseline.time_us.value;
    return 0.5 + static_cast<double>(baseline.device_bytes) / 5e9 + usual_rounds * round_s;
}

bool is_asked(const SessionOptions& options) {
    return options.objective == Objective::energy || options.measure_energy.value_or(false);
}

// Empty if it is to be measured.
std::string why_unmeasured(Bench& bench, const Baseline& baseline, const SessionOptions& options) {
    const double cost_s = unasked_cost_s(bench.info(), baseline);
    const double elapsed_s = options.since_start.elapsed_s();
    if (!is_asked(options) && cost_s > most_added_share * elapsed_s)
        return "it would add much to so short a run; --energy asks for it";
    if (bench.meter_info().name.empty()) return "there is no meter: " + bench.meter_info().why_none;
    // Time that the search has given up is used, even if the finals have gone over their share.
    if (!is_asked(options) && energy_reserve_s(bench, baseline, options) == 0 &&
        elapsed_s + cost_s > options.budget.seconds.value_or(HUGE_VAL))
        return "the budget was spent; --energy asks for it";
    return "";
}

// Student's interval. The readings within one round move together, so a round is one sample.
Estimate mean_of_rounds(const std::vector<double>& rounds) {
    constexpr std::array t_by_rounds{4.303, 3.182, 2.776};
    const auto count = static_cast<double>(rounds.size());
    const double mean = std::reduce(rounds.begin(), rounds.end()) / count;
    double squares = 0;
    for (const double one : rounds) squares += (one - mean) * (one - mean);
    const double margin =
        t_by_rounds.at(rounds.size() - usual_rounds) * std::sqrt(squares / (count - 1) / count);
    return {mean, std::max(mean - margin, 0.0), mean + margin};
}

// How many times less the second takes, round by round, which cancels the drift that both saw.
Estimate energy_gain(std::vector<double> first_j, const std::vector<double>& second_j) {
    std::ranges::transform(first_j, second_j, first_j.begin(), std::divides());
    return mean_of_rounds(first_j);
}

// From the winner's own binary.
Runnable runnable_of(const Plan& plan) {
    return {.route = plan.routes.front(),
            .module = make_module({.ptx = plan.ptx, .cubin = plan.cubin}),
            .rounding = plan.narrows_doubles ? Rounding::narrowed
                        : plan.reorders_sums ? Rounding::reordered
                                             : Rounding::same};
}

// Variants that are nearly the fastest, and as unlike it and each other as can be, since like ones draw like
// power.
std::vector<Tried> challengers_of(const Config& fastest, const std::string& original_hash,
                                  const RunResult& result) {
    std::vector<const Tried*> pool;
    std::set<std::string> seen{original_hash};
    for (const Tried& one : result.search.tried) {
        if (one.config == fastest) seen.insert(one.measurement.code_hash);
        if (one.measurement.status == Status::ok && !one.measurement.relaid &&
            one.measurement.time_us.value <= challenger_slowdown * result.best.time_us.value)
            pool.push_back(&one);
    }
    std::ranges::stable_sort(pool, {}, [](const Tried* one) { return one->measurement.time_us.value; });
    std::erase_if(pool, [&](const Tried* one) { return !seen.insert(one->measurement.code_hash).second; });

    std::vector<Tried> chosen;
    const auto knobs_apart = [&](const Tried* one) {
        const auto from = [&](const Config& other) {
            return std::transform_reduce(other.begin(), other.end(), one->config.begin(), 0, std::plus(),
                                         std::not_equal_to());
        };
        int least = from(fastest);
        for (const Tried& other : chosen) least = std::min(least, from(other.config));
        return least;
    };
    while (!pool.empty() && chosen.size() < most_challengers) {
        const auto farthest = std::ranges::max_element(pool, {}, knobs_apart);
        chosen.push_back(**farthest);
        pool.erase(farthest);
    }
    return chosen;
}

bool blames_fastest(const UnsteadyVariant& unsteady, const RunResult& result) {
    return unsteady.index == 1 && !result.best.is_original;
}

class EnergyFinals {
public:
    EnergyFinals(const Tools& tools, const Runnable& original, const Overrule& overrule, RunResult& result)
        : tools_(tools), original_(original), overrule_(overrule), result_(result), field_{original} {
        if (!result.best.is_original) field_.push_back(runnable_of(result.best.plan));
    }

    Energy measure_fastest(bool is_brief) {
        joules_ = meter(field_, usual_rounds, is_brief);
        return energy_at(field_.size() - 1);
    }

    // The fastest stands unless another takes less beyond noise, in rounds that had no part in choosing that.
    Winner choose(Winner& fastest) {
        const std::size_t fastest_row = field_.size() - 1;
        std::optional<Winner> challenger = best_challenger();
        if (challenger) field_.push_back(runnable_of(challenger->plan));
        joules_ = meter(field_, field_.size() > 1 ? deciding_rounds : usual_rounds, false);
        std::size_t least = fastest_row;
        for (std::size_t row = 0; row < field_.size(); row++)
            if (significant(energy_gain(joules_[least], joules_[row]))) least = row;
        std::optional<Winner> winner = least == fastest_row ? fastest
                                       : least > 0          ? challenger
                                                            : finals_of(nullptr);
        if (!winner) throw std::runtime_error("the original fails when it is launched again");
        fastest.energy = energy_at(fastest_row);
        winner->objective = Objective::energy;
        winner->energy = energy_at(least);
        return std::move(*winner);
    }

private:
    Samples meter(const std::vector<Runnable>& variants, std::size_t rounds, bool is_brief) const {
        tools_.bench.use_tuned_call();
        Samples joules = tools_.bench.meter(variants, meter_plan(tools_.bench.info(), rounds, is_brief));
        for (const std::vector<double>& row : joules)
            if (!(std::ranges::min(row) > 0))
                throw std::runtime_error(
                    "a launch takes too little to tell from the flush and the copies between launches");
        return joules;
    }

    Energy energy_at(std::size_t row) const {
        return {.joules = mean_of_rounds(joules_[row]),
                .original_joules = mean_of_rounds(joules_.front()),
                .gain = energy_gain(joules_.front(), joules_[row]),
                .meter = tools_.bench.meter_info().name};
    }

    std::optional<Winner> finals_of(const Contender* contender) const {
        tools_.bench.use_tuned_call();
        std::vector<std::string> warnings;
        std::optional<Winner> winner = run_finals_of(contender, tools_, original_, result_.baseline,
                                                     result_.search.tried, overrule_, warnings);
        for (const std::string& warning : warnings)
            if (std::ranges::count(result_.warnings, warning) == 0) result_.warnings.push_back(warning);
        return winner;
    }

    std::optional<Winner> best_challenger() const try {
        const Space& space = tools_.generator.space();
        const Config fastest = space.find(result_.best.config).value_or(Config(space.knobs().size()));
        std::vector<Contender> contenders;
        std::vector<Runnable> heat = field_;
        const std::vector<Tried> chosen = challengers_of(fastest, original_.code_hash, result_);
        std::vector<Config> configs(chosen.size());
        std::ranges::transform(chosen, configs.begin(), &Tried::config);
        const std::vector<Candidate> built = make_candidates(tools_.generator, tools_.builder, configs);
        for (std::size_t k = 0; k < chosen.size(); k++) {
            if (built[k].status != Status::ok) continue;
            contenders.push_back({chosen[k], built[k].runnable, chosen[k].measurement.time_us.value});
            contenders.back().tried.measurement.config = built[k].config;
            heat.push_back(built[k].runnable);
        }
        if (contenders.empty()) return std::nullopt;
        const Samples joules = meter(heat, 1, false);
        const auto first = joules.begin() + std::ssize(field_);
        const auto least = std::min_element(first, joules.end());
        if (least_heat_gain * least->front() > std::min_element(joules.begin(), first)->front())
            return std::nullopt;
        return finals_of(&contenders[least - first]);
    } catch (const std::runtime_error& error) {
        const auto* unsteady = dynamic_cast<const UnsteadyVariant*>(&error);
        if (unsteady && blames_fastest(*unsteady, result_)) throw;
        result_.warnings.push_back(
            fmt::format("only the fastest and the original competed for energy, since {}", error.what()));
        return std::nullopt;
    }

    Tools tools_;
    const Runnable& original_;
    const Overrule& overrule_;
    RunResult& result_;
    std::vector<Runnable> field_;  // the original, the fastest if that is another, and any challenger
    Samples joules_;               // of the field, by round
};

}  // namespace

void require_meter(const MeterInfo& meter) {
    if (meter.name.empty())
        throw InputError(
            fmt::format("--objective energy needs a meter, and there is none: {}", meter.why_none));
}

double energy_reserve_s(Bench& bench, const Baseline& baseline, const SessionOptions& options) {
    if (options.measure_energy.has_value() || is_asked(options) || !options.budget.seconds) return 0;
    const double cost_s = unasked_cost_s(bench.info(), baseline);
    const double rest_s = *options.budget.seconds - cost_s;
    // A run that ends early does not even look for the meter.
    const bool is_due =
        cost_s <= 0.8 * most_added_share * rest_s && options.since_start.elapsed_s() > rest_s / 2;
    return is_due && !bench.meter_info().name.empty() ? cost_s : 0;
}

bool measure_energy(const Tools& tools, const Runnable& original, const Overrule& overrule,
                    const SessionOptions& options, std::vector<Winner>& winners, RunResult& result) {
    const bool asked = is_asked(options);
    if (!asked && (options.measure_energy.has_value() || result.run.device.replayed ||
                   result.search.ending == Ending::interrupted))
        return true;
    result.why_no_energy = why_unmeasured(tools.bench, result.baseline, options);
    if (!result.why_no_energy.empty()) return true;
    const Stopwatch watch;
    bool stands = true;
    try {
        result.best = winners.front();
        EnergyFinals finals(tools, original, overrule, result);
        if (options.objective == Objective::energy)
            winners.push_back(finals.choose(winners.front()));
        else
            winners.front().energy = finals.measure_fastest(!asked);
    } catch (const std::runtime_error& error) {
        result.why_no_energy = error.what();
        const auto* unsteady = dynamic_cast<const UnsteadyVariant*>(&error);
        stands = !(unsteady && blames_fastest(*unsteady, result));
        if (!stands) {
            const Scope& config = result.best.config;
            overrule({tools.generator.space().find(config).value(),
                      {.config = config, .status = Status::mismatch, .detail = error.what()}});
            result.warnings.push_back(fmt::format("the fastest variant was dropped, since {}", error.what()));
        } else if (options.objective == Objective::energy) {
            result.warnings.emplace_back("this run has no winner for energy");
        }
    }
    result.energy_s += watch.elapsed_s();
    return stands;
}

}  // namespace warptune
