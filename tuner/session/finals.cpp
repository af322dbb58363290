#include "tuner/session/finals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "tuner/generator/plan_builder.hpp"
#include "tuner/session/general_variant.hpp"
#include "tuner/session/second_call.hpp"
#include "tuner/session/simplest.hpp"
#include "tuner/session/small_calls.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_finalists = 16;
constexpr std::size_t most_runoff = 4;
// A search time this far behind the best is not noise.
constexpr double finalist_margin = 1.04;
// Nor is one this far behind the best of another GPU a difference between the GPUs.
constexpr double gpu_margin = 2;
constexpr double heat_us = 60e3;
constexpr double last_race_us = 300e3;
constexpr double sample_overhead_us = 50;
constexpr int least_last_samples = 11;
constexpr int most_last_races = 3;
// A slow kernel gets fewer than the least above, as far as it must to keep within this time.
constexpr double slow_race_us = 2e6;
constexpr int least_slow_samples = 3;
constexpr int samples_for_interval = 6;
constexpr int most_overruled = 20;
constexpr std::size_t most_screened = 512;

int sample_count(double allowed_us, double turn_us, int least, int most) {
    return static_cast<int>(std::clamp(allowed_us / turn_us, 1.0 * least, 1.0 * most));
}

int last_samples(const Baseline& baseline, double turn_us) {
    const int least = baseline.is_slow()
                          ? sample_count(slow_race_us, turn_us, least_slow_samples, least_last_samples)
                          : least_last_samples;
    return sample_count(last_race_us, turn_us, least, 101);
}

struct Pick {
    Contender contender;               // its runnable is from the plan's own binary
    std::optional<Contender> general;  // likewise, if the plan has such a route
    Winner winner;                     // with no times until the last race
};

class Finals {
public:
    Finals(const Tools& tools, const Runnable& original, const Baseline& baseline,
           const std::vector<Tried>& tried, const Overrule& overrule, const Budget& budget,
           std::vector<std::string>& warnings)
        : tools_(tools),
          original_(original),
          baseline_(baseline),
          ranking_(tried),
          overrule_(overrule),
          warnings_(warnings),
          second_calls_(tools, original, warnings),
          simplifier_(tools, original, baseline, tried, budget) {
        std::erase_if(ranking_, [](const Tried& one) { return one.measurement.status != Status::ok; });
        std::ranges::stable_sort(ranking_, {},
                                 [](const Tried& one) { return one.measurement.time_us.value; });
    }

    std::vector<Winner> run() {
        for (int attempt = 0; attempt < most_overruled;) {
            std::vector<Pick> picks;
            for (const WinnerKind kind : {WinnerKind::drop_in, WinnerKind::relaid})
                if (auto found = pick(kind)) picks.push_back(std::move(*found));
            if (!picks.empty() && picks.front().winner.kind == WinnerKind::drop_in &&
                picks.front().winner.plan.needs != Needs::launch)
                if (auto found = pick(WinnerKind::own_kernel)) picks.push_back(std::move(*found));
            if (const std::optional<Estimate> original_us = last_race(picks)) {
                std::erase_if(picks, [](const Pick& one) { return !significant(one.winner.speedup); });
                limit_to_large_calls(picks, original_us->value);
                if (pass_second_calls(picks)) {
                    warn_of_few_samples();
                    return winners_of(std::move(picks), *original_us);
                }
                tools_.bench.use_tuned_call();
                if (++wrong_picks_ == most_overruled) give_up();
                continue;
            }
            if (attempt++ > 0 && picks.empty()) break;
            std::vector<Contender> contenders = routes_of(picks);
            drop_unsteady(contenders);
        }
        throw std::runtime_error(
            "the original or the best variants fail when they are launched again and again; the device may "
            "be unstable");
    }

    std::optional<Winner> run_one(const Contender* contender) {
        std::vector<Pick> picks;
        if (contender) {
            std::optional<Pick> built = build(WinnerKind::drop_in, *contender);
            if (!built) return std::nullopt;
            picks.push_back(std::move(*built));
        }
        const std::optional<Estimate> original_us = last_race(picks);
        if (!original_us) return std::nullopt;
        limit_to_large_calls(picks, original_us->value);
        const std::vector<Contender> routes = routes_of(picks);
        if (baseline_.racing_buffer.empty() && check_on_second_calls(routes) < routes.size())
            return std::nullopt;
        return winners_of(std::move(picks), *original_us).front();
    }

private:
    void warn_of_few_samples() {
        if (last_samples_ >= samples_for_interval) return;
        warnings_.push_back(fmt::format(
            "the kernel is so slow that each time is from {} launches, and its interval is their range",
            last_samples_));
    }

    void give_up() {
        ranking_.clear();
        warnings_.emplace_back("too many of the fastest variants failed on a second call, so none is stored");
    }

    void reject(const Tried& tried, const Measurement& failure) {
        Tried verdict = tried;
        verdict.measurement = {.config = tried.measurement.config,
                               .status = failure.status,
                               .detail = failure.detail,
                               .is_transient = failure.is_transient,
                               .timeout_s = failure.timeout_s,
                               .relaid = tried.measurement.relaid};
        std::erase_if(ranking_, [&](const Tried& one) { return one.config == verdict.config; });
        rejected_.push_back(verdict.config);
        overrule_(verdict);
    }

    static std::vector<Contender> routes_of(const std::vector<Pick>& picks) {
        std::vector<Contender> routes;
        for (const Pick& one : picks) {
            routes.push_back(one.contender);
            if (one.general) routes.push_back(*one.general);
        }
        return routes;
    }

    static std::vector<Runnable> runnables_of(const std::vector<Contender>& contenders) {
        std::vector<Runnable> runnables;
        runnables.reserve(contenders.size());
        for (const Contender& contender : contenders) runnables.push_back(contender.runnable);
        return runnables;
    }

    bool competes(const Tried& one, WinnerKind kind) const {
        if (one.measurement.relaid != (kind == WinnerKind::relaid)) return false;
        if (kind != WinnerKind::own_kernel) return true;
        // The registers rule most out without making the variant.
        const Generator& generator = tools_.generator;
        const int registers = generator.examined().kernel.registers;
        return !generator.problem().original && (registers == 0 || one.measurement.registers == registers) &&
               generator.variant(one.config).needs == Needs::launch;
    }

    // Stored times are compared only with each other, since the device may have been busier or hotter then,
    // and each GPU's only with its own.
    std::vector<Tried> near_best(WinnerKind kind, bool reused, std::set<std::string>& seen) const {
        struct Quota {
            double limit_us = HUGE_VAL;
            std::size_t finalists = 0;
        };
        std::map<std::string, Quota> gpus;
        for (const Tried& one : ranking_)
            if (one.reused == reused) gpus.try_emplace(one.measurement.other_gpu);
        if (gpus.empty()) return {};
        const std::size_t most = std::clamp<std::size_t>(2 * most_finalists / gpus.size(), 2, most_finalists);
        const double margin = gpus.size() > 1 ? gpu_margin : 1;
        double limit_us =
            kind == WinnerKind::own_kernel && !reused ? margin * baseline_.time_us.value : HUGE_VAL;

        std::vector<Tried> chosen;
        for (const Tried& one : ranking_) {
            const double time_us = one.measurement.time_us.value;
            if (time_us > limit_us) break;
            if (one.reused != reused) continue;
            Quota& gpu = gpus[one.measurement.other_gpu];
            // A slow kernel's samples are steady, and too dear to spend on many finalists.
            if (time_us > gpu.limit_us || gpu.finalists == most ||
                static_cast<double>(gpu.finalists * gpus.size()) * time_us > 2 * heat_us ||
                !competes(one, kind))
                continue;
            gpu.limit_us = std::min(gpu.limit_us, finalist_margin * time_us);
            limit_us = std::min(limit_us, margin * gpu.limit_us);
            if (!seen.insert(one.measurement.code_hash).second) continue;
            gpu.finalists++;
            chosen.push_back(one);
        }
        return chosen;
    }

    std::vector<Contender> shortlist(WinnerKind kind) {
        std::set<std::string> seen{original_.code_hash};
        std::vector<Tried> chosen = near_best(kind, false, seen);
        std::ranges::copy(near_best(kind, true, seen), std::back_inserter(chosen));
        return contenders_of(chosen);
    }

    // Rejects those that no longer build.
    std::vector<Contender> contenders_of(std::vector<Tried> chosen) {
        std::vector<Config> configs;
        configs.reserve(chosen.size());
        for (const Tried& one : chosen) configs.push_back(one.config);
        std::vector<Candidate> candidates = make_candidates(tools_.generator, tools_.builder, configs);
        std::vector<Contender> contenders;
        for (std::size_t k = 0; k < chosen.size(); k++) {
            chosen[k].measurement.config = candidates[k].config;
            if (candidates[k].status == Status::ok)
                contenders.push_back(
                    {chosen[k], std::move(candidates[k].runnable), chosen[k].measurement.time_us.value});
            else
                reject(chosen[k], candidates[k].failure());
        }
        return contenders;
    }

    // After a race has failed, finds out who was to blame.
    void drop_unsteady(std::vector<Contender>& contenders) {
        std::erase_if(contenders, [&](const Contender& contender) {
            const Measurement again = tools_.bench.measure(contender.runnable, 0);
            if (again.status != Status::ok) {
                reject(contender.tried, again);
                return true;
            }
            if (tools_.bench.race({contender.runnable}, least_last_samples)) return false;
            reject(contender.tried,
                   {.status = Status::mismatch, .detail = "passes on some launches and fails on others"});
            return true;
        });
    }

    // Leaves the fastest `keep`, fastest first.
    void heat(std::vector<Contender>& contenders, int most_samples, std::size_t keep) {
        if (contenders.size() <= keep) return;
        double turn_us = 0;
        for (const Contender& contender : contenders) turn_us += contender.time_us + sample_overhead_us;
        // One sample tells a slow kernel's time, and the search has it if it ran on this GPU and in this run.
        const bool are_slow = baseline_.is_slow() &&
                              std::ranges::min(contenders, {}, &Contender::time_us).time_us > slow_kernel_us;
        const auto was_timed_here = [](const Contender& one) {
            return !one.tried.reused && one.tried.measurement.other_gpu.empty();
        };
        if (are_slow && std::ranges::all_of(contenders, was_timed_here))
            return keep_fastest(contenders, keep);
        if (const auto samples = tools_.bench.race(
                runnables_of(contenders), sample_count(heat_us, turn_us, are_slow ? 1 : 5, most_samples))) {
            for (std::size_t k = 0; k < contenders.size(); k++)
                contenders[k].time_us = median((*samples)[k]).value;
        } else {
            drop_unsteady(contenders);
        }
        keep_fastest(contenders, keep);
    }

    static void keep_fastest(std::vector<Contender>& contenders, std::size_t keep) {
        std::ranges::stable_sort(contenders, {}, &Contender::time_us);
        contenders.resize(std::min(contenders.size(), keep));
    }

    // Nothing if it fails as it would be exported.
    std::optional<Pick> build(WinnerKind kind, Contender contender) {
        std::vector<Variant> variants{tools_.generator.variant(contender.tried.config)};
        const std::optional<Config> general =
            general_variant(tools_, variants.front(), contender.tried.config, ranking_, baseline_, rejected_);
        // Where one after another has failed, the original can serve in its place.
        if (general && (kind == WinnerKind::relaid || wrong_picks_ < most_overruled / 2))
            variants.push_back(tools_.generator.variant(*general));
        for (; !variants.empty(); variants.pop_back()) {
            BuiltPlan built = build_plan(tools_.generator, tools_.pool, variants);
            std::vector<Measurement> checks;
            for (const Candidate& route : built.routes)
                checks.push_back(route.status == Status::ok ? tools_.bench.measure(route.runnable, 0)
                                                            : route.failure());
            if (std::ranges::all_of(checks,
                                    [](const Measurement& check) { return check.status == Status::ok; })) {
                contender.runnable = built.routes.front().runnable;
                Pick made{contender};
                made.winner = {.kind = kind,
                               .config = contender.tried.measurement.config,
                               .bit_identical = checks.front().bit_identical,
                               .plan = std::move(built.plan)};
                made.contender.tried.measurement.rounding_tolerances = checks.front().rounding_tolerances;
                if (variants.size() > 1) {
                    Contender& second = made.general.emplace();
                    second.tried.config = *general;
                    second.tried.measurement.config = built.routes[1].config;
                    second.tried.measurement.relaid = kind == WinnerKind::relaid;
                    second.tried.measurement.rounding_tolerances = checks[1].rounding_tolerances;
                    second.runnable = built.routes[1].runnable;
                    second.time_us = checks[1].time_us.value;
                }
                return made;
            }
            if (variants.size() > 1) continue;
            checks.front().detail.insert(0, "when built for export: ");
            reject(contender.tried, checks.front());
        }
        return std::nullopt;
    }

    std::optional<Pick> pick(WinnerKind kind) {
        for (int attempt = 0; attempt < most_overruled; attempt++) {
            const std::size_t rejected = rejected_.size();
            std::vector<Contender> contenders = shortlist(kind);
            heat(contenders, 21, most_runoff);
            heat(contenders, 61, 1);
            if (!contenders.empty()) {
                Simplest simplest{std::move(contenders.front())};
                if (kind != WinnerKind::own_kernel) simplest = simplifier_.simplify(simplest.contender);
                if (simplest.is_original) break;
                if (auto built = build(kind, std::move(simplest.contender))) {
                    built->winner.plan.credits = std::move(simplest.credits);
                    return built;
                }
            }
            if (rejected_.size() == rejected) break;
        }
        return std::nullopt;
    }

    // Gives the picks their figures. Returns the original's time, or nothing if the race failed.
    std::optional<Estimate> last_race(std::vector<Pick>& picks) {
        const std::vector<Contender> routes = routes_of(picks);
        std::vector<Runnable> runnables = runnables_of(routes);
        runnables.insert(runnables.begin(), original_);
        double turn_us = baseline_.time_us.value;
        for (const Contender& route : routes) turn_us += route.time_us;
        const auto is_steady = [](const std::vector<double>& times_us) {
            const Estimate time_us = median(times_us);
            return times_agree(time_us.low, time_us.high);
        };
        // A disturbance widens the intervals, and could hide a real gain.
        std::optional<Samples> samples;
        for (int race = 0; race < most_last_races; race++) {
            samples = tools_.bench.race(runnables, last_samples(baseline_, turn_us));
            if (!samples) return std::nullopt;
            if (std::ranges::all_of(*samples, is_steady)) break;
        }

        const std::vector<double>& original_us = samples->front();
        last_samples_ = static_cast<int>(original_us.size());
        auto row = samples->begin();
        for (Pick& one : picks) {
            Winner& winner = one.winner;
            winner.time_us = median(*++row);
            winner.original_time_us = median(original_us);
            winner.speedup = speedup(original_us, *row);
            if (winner.kind == WinnerKind::relaid && significant(winner.speedup))
                winner.conversion_us = tools_.bench.conversion_us(one.contender.runnable);
            if (!one.general) continue;
            Route& general = winner.plan.routes.back();
            general.time_us = median(*++row);
            general.speedup = speedup(original_us, *row);
            // Re-laid data cannot go to the original.
            if (winner.kind == WinnerKind::relaid || significant(*general.speedup)) continue;
            winner.plan.routes.pop_back();
            one.general.reset();
        }
        return median(original_us);
    }

    void limit_to_large_calls(std::vector<Pick>& picks, double original_us) const {
        std::vector<TimedRoute> routes;
        for (Pick& one : picks) {
            if (one.winner.kind == WinnerKind::relaid) continue;
            routes.push_back({&one.winner.plan.routes.front(), &one.contender.runnable});
            if (one.general) routes.push_back({&one.winner.plan.routes.back(), &one.general->runnable});
        }
        assume_large_enough(tools_, original_, original_us, routes);
    }

    // Rejects those that fail, and gives how many pass.
    std::size_t check_on_second_calls(const std::vector<Contender>& contenders) {
        const std::vector<Measurement> verdicts = second_calls_.verify(runnables_of(contenders));
        std::size_t passed = 0;
        for (std::size_t k = 0; k < contenders.size(); k++) {
            if (verdicts[k].status == Status::ok) {
                passed++;
                continue;
            }
            if (!std::exchange(has_warned_, true))
                warnings_.push_back(fmt::format(
                    "some fast variants were right on the tuned call, and failed {}", verdicts[k].detail));
            reject(contenders[k].tried, verdicts[k]);
        }
        return passed;
    }

    // What made a pick fail is seldom its own fault alone, so its rivals are checked before any is raced
    // again.
    void screen(WinnerKind kind, bool only_general) {
        for (std::size_t screened = 0; screened < most_screened;) {
            std::vector<Tried> fastest;
            for (const Tried& one : ranking_)
                if (fastest.size() < 2 * most_finalists && competes(one, kind) &&
                    !(only_general && tools_.generator.variant(one.config).fixes_scalars))
                    fastest.push_back(one);
            const std::vector<Contender> contenders = contenders_of(fastest);
            if (check_on_second_calls(contenders) >= std::min(most_finalists, contenders.size())) return;
            screened += contenders.size();
        }
    }

    bool pass_second_calls(const std::vector<Pick>& picks) {
        // Where threads race, no output is the right one.
        if (!baseline_.racing_buffer.empty()) return true;
        const std::vector<Contender> routes = routes_of(picks);
        if (check_on_second_calls(routes) == routes.size()) {
            if (!routes.empty() && second_calls_.are_all_invalid())
                warnings_.emplace_back(
                    "the winner was verified on the tuned call alone, since the original faults, varies or "
                    "reads outside its buffers on every second call");
            return true;
        }
        for (const Pick& one : picks)
            screen(one.winner.kind, std::ranges::count(rejected_, one.contender.tried.config) == 0);
        return false;
    }

    // By the routes that it has kept.
    void label_rounding(Pick& one) const {
        Plan& plan = one.winner.plan;
        plan.reorders_sums = plan.narrows_doubles = false;
        for (const Contender& route : routes_of({one})) {
            const Variant variant = tools_.generator.variant(route.tried.config);
            plan.reorders_sums |= variant.reorders_sums;
            plan.narrows_doubles |= variant.narrows_doubles;
            widen(plan.rounding_tolerances, route.tried.measurement.rounding_tolerances);
            widen(plan.rounding_tolerances, second_calls_.rounding_tolerances(route.runnable.rounding));
        }
    }

    std::vector<Winner> winners_of(std::vector<Pick> picks, const Estimate& original_us) const {
        std::vector<Winner> winners;
        if (picks.empty() || picks.front().winner.kind != WinnerKind::drop_in)
            winners.push_back({.config = original_.route.config,
                               .is_original = true,
                               .time_us = original_us,
                               .original_time_us = original_us,
                               .speedup = {1, 1, 1},
                               .bit_identical = true,
                               .plan = build_plan(tools_.generator, tools_.pool, {}).plan});
        for (Pick& one : picks) {
            label_rounding(one);
            winners.push_back(std::move(one.winner));
        }
        return winners;
    }

    Tools tools_;
    const Runnable& original_;
    const Baseline& baseline_;
    std::vector<Tried> ranking_;  // those that passed, fastest first
    std::vector<Config> rejected_;
    const Overrule& overrule_;
    std::vector<std::string>& warnings_;
    SecondCalls second_calls_;
    Simplifier simplifier_;
    int wrong_picks_ = 0;  // rounds of picks that failed on a second call
    int last_samples_ = 0;
    bool has_warned_ = false;
};

}  // namespace

std::vector<Winner> run_finals(const Tools& tools, const Runnable& original, const Baseline& baseline,
                               const std::vector<Tried>& tried, const Overrule& overrule,
                               const Budget& budget, std::vector<std::string>& warnings) {
    return Finals(tools, original, baseline, tried, overrule, budget, warnings).run();
}

std::optional<Winner> run_finals_of(const Contender* contender, const Tools& tools, const Runnable& original,
                                    const Baseline& baseline, const std::vector<Tried>& tried,
                                    const Overrule& overrule, std::vector<std::string>& warnings) {
    return Finals(tools, original, baseline, tried, overrule, {}, warnings).run_one(contender);
}

bool times_agree(double time_us, double other_us) {
    return std::abs(other_us - time_us) <= 0.05 * time_us + 2;
}

double expected_finals_s(const Baseline& baseline, const Throughput& throughput) {
    const double compiling_s = 0.4 + 14 * throughput.compile_s;
    // The second call makes its data anew, perhaps from files.
    const double other_calls_s = 0.1 + static_cast<double>(baseline.device_bytes) / 5e9;
    // The best guesses, the pick as it is built, the last race, and the second call.
    if (const double launch_us = baseline.time_us.value; baseline.is_slow())
        return compiling_s + other_calls_s +
               1e-6 * launch_us * (6 + 2 * last_samples(baseline, 2 * launch_us));
    return compiling_s + other_calls_s +
           1e-6 * (4 * heat_us + std::max(last_race_us, 2 * least_last_samples * baseline.time_us.value));
}

}  // namespace warptune
