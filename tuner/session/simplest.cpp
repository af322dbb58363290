#include "tuner/session/simplest.hpp"

#include <algorithm>
#include <cmath>

namespace warptune {
namespace {

constexpr double greatest_idle_slowdown = 1.01;
// Beyond this, a time from the search is close enough for a credit.
constexpr double greatest_raced_slowdown = 1.25;
constexpr double simplifying_share = 0.15;  // of the budget
constexpr int most_simplifying_rounds = 3;
constexpr double rivals_race_us = 30e3;
// Launches that take less in all are not worth saving once the variants are compiled.
constexpr double negligible_us = 5e3;

bool costs_little(const std::optional<double>& slowdown) {
    return slowdown && *slowdown <= greatest_idle_slowdown;
}

}  // namespace

Simplifier::Simplifier(const Tools& tools, const Runnable& original, const Baseline& baseline,
                       const std::vector<Tried>& tried, const Budget& budget)
    : tools_(tools),
      original_(original),
      baseline_(baseline),
      tried_(tried),
      left_s_(simplifying_share * budget.seconds.value_or(HUGE_VAL)) {}

bool Simplifier::is_as_written(const Config& config) const {
    return !tools_.generator.problem().original && config == Config(config.size());
}

// Where the original is another kernel, the first values of the user's knobs are no simpler than the others.
std::optional<Config> Simplifier::without(Config config, std::size_t knob) const {
    const Problem& problem = tools_.generator.problem();
    std::vector<bool> kept(config.size());
    std::fill_n(kept.begin(), problem.original ? problem.params.size() : 0, true);
    if (kept[knob]) return std::nullopt;
    config[knob] = 0;
    return tools_.generator.space().settle(std::move(config), kept);
}

bool Simplifier::has_time_for(double launches_us) const {
    return watch_.elapsed_s() + 1e-6 * launches_us < left_s_;
}

// Whether the search has said all that is needed of it.
bool Simplifier::recall(const Contender& base, Rival& rival) const {
    std::optional<double> time_us;
    if (const auto known = std::ranges::find(tried_, rival.config, &Tried::config); known != tried_.end()) {
        if (known->measurement.status != Status::ok) return true;
        if (!known->reused && known->measurement.other_gpu.empty())
            time_us = known->measurement.time_us.value;
    }
    if (is_as_written(rival.config)) time_us = baseline_.time_us.value;
    if (time_us.value_or(0) <= greatest_raced_slowdown * base.time_us) return false;
    rival.slowdown = time_us.value_or(0) / base.time_us;
    return true;
}

std::vector<Simplifier::Rival> Simplifier::weigh(const Contender& base, const std::vector<Config>& configs) {
    std::vector<Rival> rivals(configs.size());
    std::vector<Rival*> unknown, close;
    for (std::size_t k = 0; k < configs.size(); k++) {
        rivals[k].config = configs[k];
        if (!recall(base, rivals[k]) && has_time_for(0)) unknown.push_back(&rivals[k]);
    }
    std::vector<Config> to_compile;
    for (const Rival* rival : unknown)
        if (!is_as_written(rival->config)) to_compile.push_back(rival->config);
    const std::vector<Candidate> compiled = make_candidates_apart(tools_, to_compile);
    const Candidate as_written{.runnable = original_};
    for (auto next = compiled.begin(); Rival * one : unknown) {
        Rival& rival = *one;
        const Candidate& candidate = is_as_written(rival.config) ? as_written : *next++;
        const Runnable& runnable = candidate.runnable;
        if (candidate.status != Status::ok) continue;
        if (runnable.code_hash == base.runnable.code_hash) {
            rival = {rival.config, runnable, 1};
            continue;
        }
        // Any of them may be as slow as the original.
        if (baseline_.time_us.value > negligible_us && !has_time_for(baseline_.time_us.value)) continue;
        const Measurement measurement = tools_.bench.measure(runnable, base.time_us);
        if (measurement.status != Status::ok) continue;
        rival.slowdown = measurement.time_us.value / base.time_us;
        if (runnable.layouts.empty() != base.runnable.layouts.empty() ||
            rival.slowdown > greatest_raced_slowdown)
            continue;
        rival.runnable = runnable;
        close.push_back(&rival);
    }
    race(base, close);
    return rivals;
}

// One launch tells a slow kernel's time, and the others need more to tell 1%.
void Simplifier::race(const Contender& base, const std::vector<Rival*>& rivals) {
    if (rivals.empty() || base.time_us > slow_kernel_us) return;
    std::vector<Runnable> runnables{base.runnable};
    for (const Rival* rival : rivals) runnables.push_back(rival->runnable.value());
    const double turn_us = base.time_us * static_cast<double>(runnables.size());
    const double count = std::clamp(rivals_race_us / turn_us, 3.0, 15.0);
    if (turn_us > rivals_race_us && !has_time_for(count * turn_us)) return;
    const std::optional<Samples> samples = tools_.bench.race(runnables, static_cast<int>(count));
    for (std::size_t k = 0; k < rivals.size(); k++)
        rivals[k]->slowdown =
            samples ? std::optional(speedup((*samples)[k + 1], samples->front()).value) : std::nullopt;
}

// Gives the knobs that could go, each with the variant that lacks it, the cheapest first.
std::vector<std::pair<std::size_t, Simplifier::Rival>> Simplifier::credit(Simplest& simplest) {
    const std::vector<Knob>& knobs = tools_.generator.space().knobs();
    const Config& config = simplest.contender.tried.config;
    std::vector<std::size_t> changed;
    std::vector<Config> configs;
    for (std::size_t knob = 0; knob < config.size(); knob++)
        if (auto other = config[knob] == 0 ? std::nullopt : without(config, knob)) {
            changed.push_back(knob);
            configs.push_back(*std::move(other));
        }
    const std::vector<KnobCredit> earlier = std::exchange(simplest.credits, {});
    std::vector<Rival> rivals = weigh(simplest.contender, configs);
    std::vector<std::pair<std::size_t, Rival>> idle;
    for (std::size_t k = 0; k < rivals.size(); k++) {
        KnobCredit& entry =
            simplest.credits.emplace_back(KnobCredit{knobs[changed[k]].name, rivals[k].slowdown});
        for (std::size_t knob = 0; knob < config.size(); knob++)
            if (knob != changed[k] && configs[k][knob] != config[knob])
                entry.with.push_back(knobs[knob].name);
        // Out of time. Only idle knobs have gone since the last round, and one of those may have covered for
        // this.
        const auto last = std::ranges::find(earlier, entry.knob, &KnobCredit::knob);
        if (!entry.slowdown && last != earlier.end() && !costs_little(last->slowdown))
            entry.slowdown = last->slowdown;
        if (rivals[k].runnable && costs_little(rivals[k].slowdown))
            idle.emplace_back(changed[k], std::move(rivals[k]));
    }
    std::ranges::stable_sort(simplest.credits, std::greater(), &KnobCredit::slowdown);
    std::ranges::stable_sort(idle, {}, [](const auto& one) { return one.second.slowdown; });
    return idle;
}

// Knobs that are idle one at a time may cover for each other. So as many go as keep it within 1% of the
// fastest.
std::optional<Simplifier::Rival> Simplifier::drop_together(const Contender& fastest, const Config& config,
                                                           std::vector<std::pair<std::size_t, Rival>> idle) {
    const bool is_fastest = config == fastest.tried.config;
    std::vector<Config> simpler{idle.front().second.config};
    for (const auto& [knob, rival] : idle)
        if (auto next = without(simpler.back(), knob); next && next != simpler.back())
            simpler.push_back(*next);
    if (is_fastest) simpler.erase(simpler.begin());
    std::vector<Rival> rivals = weigh(fastest, simpler);
    if (is_fastest) rivals.insert(rivals.begin(), std::move(idle.front().second));
    std::erase_if(rivals,
                  [](const Rival& rival) { return !rival.runnable || !costs_little(rival.slowdown); });
    return rivals.empty() ? std::nullopt : std::optional(std::move(rivals.back()));
}

Simplest Simplifier::simplify(const Contender& fastest) {
    Simplest simplest{fastest};
    // A recording has no times for the races.
    if (tools_.bench.info().device.replayed) return simplest;
    watch_ = {};
    if (fastest.tried.reused || !fastest.tried.measurement.other_gpu.empty()) {
        const Measurement here = tools_.bench.measure(fastest.runnable, fastest.time_us);
        if (here.status != Status::ok) return simplest;
        simplest.contender.time_us = here.time_us.value;
    }
    Contender anchor = simplest.contender;
    for (int round = 0;; round++) {
        Tried& tried = simplest.contender.tried;
        std::vector<std::pair<std::size_t, Rival>> idle = credit(simplest);
        if (idle.empty() || round == most_simplifying_rounds) break;
        Rival cheapest = idle.front().second;
        std::optional<Rival> simpler = drop_together(anchor, tried.config, std::move(idle));
        // A knob that only slows the winner can go with no further race.
        if (!simpler && !has_time_for(0) && cheapest.slowdown < 1) {
            *cheapest.slowdown *= simplest.contender.time_us / anchor.time_us;
            simpler = std::move(cheapest);
        }
        if (!simpler) break;
        simplest.contender.runnable = simpler->runnable.value();
        tried.config = simpler->config;
        tried.measurement.config = tools_.generator.space().values(tried.config);
        simplest.is_original = simplest.contender.runnable.code_hash == original_.code_hash;
        simplest.contender.time_us = anchor.time_us * simpler->slowdown.value();
        if (simplest.contender.time_us < anchor.time_us) anchor = simplest.contender;
        // The last round's credits are for a variant with another time.
        if (simpler->slowdown < 1 / greatest_idle_slowdown) simplest.credits.clear();
    }
    left_s_ -= watch_.elapsed_s();
    return simplest;
}

}  // namespace warptune
