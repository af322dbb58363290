#include "tuner/session/finals.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "tuner/session/general_variant.hpp"
#include "tuner/variant/plan_builder.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_finalists = 16;
constexpr std::size_t most_runoff = 4;
// A search time this far behind the best is not noise.
constexpr double finalist_margin = 1.04;
// Nor is one this far behind the best of another card a difference between the cards.
constexpr double card_margin = 2;
constexpr double heat_us = 60e3;
constexpr double last_race_us = 300e3;
constexpr double sample_overhead_us = 50;
constexpr int least_last_samples = 11;
constexpr int most_last_races = 3;
constexpr int most_overruled = 20;

int sample_count(double allowed_us, double turn_us, int least, int most) {
    return static_cast<int>(std::clamp(allowed_us / turn_us, 1.0 * least, 1.0 * most));
}

struct Contender {
    Tried tried;
    Runnable runnable;
    double time_us = 0;
};

struct Pick {
    WinnerKind kind;
    Contender contender;  // its runnable is from the plan's own binary
    Plan plan;
    bool bit_identical = false;
};

class Finals {
public:
    Finals(const Tools& tools, const Runnable& original, const Baseline& baseline, std::vector<Tried> tried,
           const Overrule& overrule)
        : tools_(tools),
          original_(original),
          baseline_(baseline),
          ranking_(std::move(tried)),
          overrule_(overrule) {
        std::erase_if(ranking_, [](const Tried& one) { return one.measurement.status != Status::ok; });
        std::ranges::stable_sort(ranking_, {},
                                 [](const Tried& one) { return one.measurement.time_us.value; });
    }

    std::vector<Winner> run() {
        for (int attempt = 0; attempt < most_overruled; attempt++) {
            std::vector<Pick> picks;
            for (const WinnerKind kind : {WinnerKind::drop_in, WinnerKind::relaid})
                if (auto found = pick(kind)) picks.push_back(std::move(*found));
            if (!picks.empty() && picks.front().kind == WinnerKind::drop_in &&
                picks.front().plan.needs != Needs::launch)
                if (auto found = pick(WinnerKind::own_kernel)) picks.push_back(std::move(*found));
            if (auto winners = last_race(picks)) return std::move(*winners);
            if (picks.empty() && attempt > 0) break;
            std::vector<Contender> contenders;
            contenders.reserve(picks.size());
            for (const Pick& one : picks) contenders.push_back(one.contender);
            drop_unsteady(contenders);
        }
        throw std::runtime_error(
            "the original or the best variants fail when they are launched again and again; the device may "
            "be unstable");
    }

private:
    void reject(const Tried& tried, Status status, const std::string& detail) {
        Tried verdict = tried;
        verdict.measurement = {.config = tried.measurement.config,
                               .status = status,
                               .detail = detail,
                               .relaid = tried.measurement.relaid};
        std::erase_if(ranking_, [&](const Tried& one) { return one.config == verdict.config; });
        overrule_(verdict);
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
    // and each card's only with its own.
    std::vector<Tried> near_best(WinnerKind kind, bool reused, std::set<std::string>& seen) const {
        struct Quota {
            double limit_us = HUGE_VAL;
            std::size_t finalists = 0;
        };
        std::map<std::string, Quota> cards;
        for (const Tried& one : ranking_)
            if (one.reused == reused) cards.try_emplace(one.measurement.detail);
        if (cards.empty()) return {};
        const std::size_t most =
            std::clamp<std::size_t>(2 * most_finalists / cards.size(), 2, most_finalists);
        const double margin = cards.size() > 1 ? card_margin : 1;
        double limit_us =
            kind == WinnerKind::own_kernel && !reused ? margin * baseline_.time_us.value : HUGE_VAL;

        std::vector<Tried> chosen;
        for (const Tried& one : ranking_) {
            const double time_us = one.measurement.time_us.value;
            if (time_us > limit_us) break;
            if (one.reused != reused) continue;
            Quota& card = cards[one.measurement.detail];
            // A slow kernel's samples are steady, and too dear to spend on many finalists.
            if (time_us > card.limit_us || card.finalists == most ||
                static_cast<double>(card.finalists * cards.size()) * time_us > 2 * heat_us ||
                !competes(one, kind))
                continue;
            card.limit_us = std::min(card.limit_us, finalist_margin * time_us);
            limit_us = std::min(limit_us, margin * card.limit_us);
            if (!seen.insert(one.measurement.code_hash).second) continue;
            card.finalists++;
            chosen.emplace_back(one).measurement.config = tools_.generator.space().values(one.config);
        }
        return chosen;
    }

    std::vector<Contender> shortlist(WinnerKind kind) {
        std::set<std::string> seen{original_.code_hash};
        std::vector<Tried> chosen = near_best(kind, false, seen);
        std::ranges::copy(near_best(kind, true, seen), std::back_inserter(chosen));
        std::vector<Config> configs;
        configs.reserve(chosen.size());
        for (const Tried& one : chosen) configs.push_back(one.config);
        std::vector<Candidate> candidates = make_candidates(tools_.generator, tools_.builder, configs);
        std::vector<Contender> contenders;
        for (std::size_t k = 0; k < chosen.size(); k++) {
            if (candidates[k].status == Status::ok)
                contenders.push_back(
                    {chosen[k], std::move(candidates[k].runnable), chosen[k].measurement.time_us.value});
            else
                reject(chosen[k], candidates[k].status, candidates[k].detail);
        }
        return contenders;
    }

    // After a race has failed, finds out who was to blame.
    void drop_unsteady(std::vector<Contender>& contenders) {
        std::erase_if(contenders, [&](const Contender& contender) {
            const Measurement again = tools_.bench.measure(contender.runnable, 0);
            if (again.status != Status::ok) {
                reject(contender.tried, again.status, again.detail);
                return true;
            }
            if (tools_.bench.race({contender.runnable}, least_last_samples)) return false;
            reject(contender.tried, Status::mismatch, "passes on some launches and fails on others");
            return true;
        });
    }

    // Leaves the fastest `keep`, fastest first.
    void heat(std::vector<Contender>& contenders, int most_samples, std::size_t keep) {
        if (contenders.size() <= keep) return;
        std::vector<Runnable> runnables;
        double turn_us = 0;
        for (const Contender& contender : contenders) {
            runnables.push_back(contender.runnable);
            turn_us += contender.time_us + sample_overhead_us;
        }
        if (const auto samples =
                tools_.bench.race(runnables, sample_count(heat_us, turn_us, 5, most_samples))) {
            for (std::size_t k = 0; k < contenders.size(); k++)
                contenders[k].time_us = median((*samples)[k]).value;
        } else {
            drop_unsteady(contenders);
        }
        std::ranges::stable_sort(contenders, {}, &Contender::time_us);
        contenders.resize(std::min(contenders.size(), keep));
    }

    // Nothing if it fails as it would be exported.
    std::optional<Pick> build(WinnerKind kind, Contender contender) {
        std::vector<Variant> variants{tools_.generator.variant(contender.tried.config)};
        if (auto general =
                general_variant(tools_, variants.front(), contender.tried.config, ranking_, baseline_))
            variants.push_back(std::move(*general));
        for (; !variants.empty(); variants.pop_back()) {
            BuiltPlan built = build_plan(tools_.generator, tools_.pool, variants);
            std::vector<Measurement> checks;
            for (const Candidate& route : built.routes)
                checks.push_back(route.status == Status::ok ? tools_.bench.measure(route.runnable, 0)
                                                            : Measurement{{}, route.status, route.detail});
            if (std::ranges::all_of(checks,
                                    [](const Measurement& check) { return check.status == Status::ok; })) {
                contender.runnable = built.routes.front().runnable;
                return Pick{kind, std::move(contender), std::move(built.plan), checks.front().bit_identical};
            }
            if (variants.size() == 1)
                reject(contender.tried, checks.front().status,
                       "when built for export: " + checks.front().detail);
        }
        return std::nullopt;
    }

    std::optional<Pick> pick(WinnerKind kind) {
        for (int attempt = 0; attempt < most_overruled; attempt++) {
            const std::size_t ranked = ranking_.size();
            std::vector<Contender> contenders = shortlist(kind);
            heat(contenders, 21, most_runoff);
            heat(contenders, 61, 1);
            if (!contenders.empty())
                if (auto built = build(kind, std::move(contenders.front()))) return built;
            if (ranking_.size() == ranked) break;
        }
        return std::nullopt;
    }

    Winner original_as_winner(const Estimate& time_us) const {
        return {.config = original_.route.config,
                .is_original = true,
                .time_us = time_us,
                .original_time_us = time_us,
                .speedup = {1, 1, 1},
                .bit_identical = true,
                .plan = build_plan(tools_.generator, tools_.pool, {}).plan};
    }

    std::optional<std::vector<Winner>> last_race(std::vector<Pick>& picks) {
        std::vector<Runnable> runnables{original_};
        double turn_us = baseline_.time_us.value;
        for (const Pick& one : picks) {
            runnables.push_back(one.contender.runnable);
            turn_us += one.contender.time_us;
        }
        const auto is_steady = [](const std::vector<double>& times_us) {
            const Estimate time_us = median(times_us);
            return times_agree(time_us.low, time_us.high);
        };
        // A disturbance widens the intervals, and could hide a real gain.
        std::optional<Samples> samples;
        for (int race = 0; race < most_last_races; race++) {
            samples =
                tools_.bench.race(runnables, sample_count(last_race_us, turn_us, least_last_samples, 101));
            if (!samples) return std::nullopt;
            if (std::ranges::all_of(*samples, is_steady)) break;
        }

        std::vector<Winner> winners;
        for (std::size_t k = 0; k < picks.size(); k++) {
            Pick& one = picks[k];
            const Estimate gain = speedup(samples->front(), (*samples)[k + 1]);
            if (!significant(gain)) continue;
            winners.push_back({.kind = one.kind,
                               .config = one.contender.tried.measurement.config,
                               .time_us = median((*samples)[k + 1]),
                               .original_time_us = median(samples->front()),
                               .speedup = gain,
                               .bit_identical = one.bit_identical,
                               .plan = std::move(one.plan)});
            if (one.kind == WinnerKind::relaid)
                winners.back().conversion_us = tools_.bench.conversion_us(one.contender.runnable);
        }
        if (winners.empty() || winners.front().kind != WinnerKind::drop_in)
            winners.insert(winners.begin(), original_as_winner(median(samples->front())));
        return winners;
    }

    Tools tools_;
    const Runnable& original_;
    const Baseline& baseline_;
    std::vector<Tried> ranking_;  // those that passed, fastest first
    const Overrule& overrule_;
};

}  // namespace

std::vector<Winner> run_finals(const Tools& tools, const Runnable& original, const Baseline& baseline,
                               const std::vector<Tried>& tried, const Overrule& overrule) {
    return Finals(tools, original, baseline, tried, overrule).run();
}

bool times_agree(double time_us, double other_us) {
    return std::abs(other_us - time_us) <= 0.05 * time_us + 2;
}

double expected_finals_s(const Baseline& baseline, const Pace& pace) {
    const double compiling_s = 0.3 + 8 * pace.compile_s;
    return compiling_s +
           1e-6 * (4 * heat_us + std::max(last_race_us, 2 * least_last_samples * baseline.time_us.value));
}

}  // namespace warptune
