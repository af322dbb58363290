#include "search/strategies/climb.hpp"

#include <algorithm>
#include <map>

#include "core/random.hpp"

namespace warptune {
namespace {

constexpr double slow_ratio = 4;        // to the best
constexpr double most_slow_time = 0.5;  // against that of the other tries
// A knob whose first few changes were all that much slower than the original gets one turn in so many.
constexpr double losing_ratio = 1.5;
constexpr std::size_t losing_tries = 3;
constexpr std::size_t turns_for_a_loser = 8;
constexpr std::size_t tries_before_giving_up = 24;
constexpr int most_random_steps = 16;
constexpr std::size_t longest_step = 8;  // among a knob's values

}  // namespace

Climb::Climb(const Opening& opening, Untried& untried, const ResultLog& results,
             const std::vector<Config>& pending)
    : opening_(opening),
      untried_(untried),
      results_(results),
      pending_(pending),
      first_own_result_(results.size()),
      as_written_(untried.space().knobs().size(), {.least_time = opening.original_time}),
      changed_(as_written_.size()) {
    std::erase_if(opening_.seeds, [&](const Config& seed) { return !untried.space().contains(seed); });
    seeds_left_ = opening_.seeds;
}

std::optional<Config> Climb::next() {
    take_in_results();
    const bool may_be_slow = affords_slow_try();
    const std::size_t turn = turns_++;
    if (turn % 2 == 1)
        if (auto config = take_first(crosses_, may_be_slow)) return config;
    if (auto config = take_first(seeds_left_, may_be_slow)) return config;
    if (turn % 4 == 0) return std::nullopt;
    if (auto config = take_first(steps_, may_be_slow)) return config;
    return take_first(crosses_, may_be_slow);
}

Config Climb::tempered(const Config& choice) {
    if (!looks_slow(choice) || affords_slow_try()) return choice;
    const Config& best = results_.config(results_.best());
    Config vital(best.size());
    for (std::size_t knob = 0; knob < best.size(); knob++)
        if (choice[knob] == 0 && is_vital(knob)) vital[knob] = best[knob];
    std::optional<Config> other = cross(choice, vital);
    for (int steps = 0; steps < most_random_steps; steps++) {
        const bool is_fast = other && !looks_slow(*other);
        if (is_fast && !untried_.tried(*other)) return *other;
        other = random_step(is_fast ? *other : best);
    }
    return choice;
}

bool Climb::looks_wasteful(const Config& config) const {
    const Config& best = results_.config(results_.best());
    for (std::size_t knob = 0; knob < config.size(); knob++) {
        const bool is_changed = config[knob] != 0;
        const Tries& like_it = (is_changed ? changed_ : as_written_)[knob];
        if (is_changed == (best[knob] != 0) || like_it.timed < tries_before_giving_up) continue;
        if (is_changed && (is_loser(knob) || std::ranges::count(opening_.dear_knobs, knob) > 0)) return true;
        // Unlike in is_slow, a short time is no excuse: such a try still takes a compile.
        if (!is_changed && like_it.least_time > slow_ratio * results_.time(results_.best())) return true;
    }
    return false;
}

std::optional<Config> Climb::near_a_seed() {
    for (int steps = 0; steps < most_random_steps && !opening_.seeds.empty(); steps++) {
        // The earlier a seed, the more often.
        const std::size_t leaders = 1 + random_below(untried_.random(), opening_.seeds.size());
        std::optional<Config> config = random_step(opening_.seeds[random_below(untried_.random(), leaders)]);
        if (config && !untried_.tried(*config)) return config;
    }
    return std::nullopt;
}

void Climb::take_in_results() {
    for (; taken_in_ < results_.size(); taken_in_++)
        for (std::size_t knob = 0; knob < changed_.size(); knob++) {
            const double time = results_.time(taken_in_);
            Tries& like_it = (results_.config(taken_in_)[knob] != 0 ? changed_ : as_written_)[knob];
            like_it.timed += std::isfinite(time) ? 1 : 0;
            like_it.least_time = std::min(like_it.least_time, time);
        }
    // A new best that only ties with the last would start the same moves again and again.
    constexpr double least_gain = 1.01;
    if (!results_.any_succeeded() ||
        (centre_ && results_.time(*centre_) < least_gain * results_.time(results_.best())))
        return;
    centre_ = results_.best();
    list_moves();
}

void Climb::list_moves() {
    const Config& best = results_.config(results_.best());
    // A seed that has no time yet comes between those that gained and those that lost.
    std::multimap<double, const Config*> by_time;
    for (const Config& seed : opening_.seeds)
        by_time.emplace(results_.time_of(seed).value_or(opening_.original_time), &seed);
    crosses_.clear();
    for (const auto& [time, seed] : by_time)
        for (const std::optional<Config>& config : {cross(best, *seed), cross(*seed, best)})
            if (config) crosses_.push_back(*config);

    // Short steps first, and of those, the ones that adjust a change that is already made.
    std::map<std::size_t, std::vector<Config>> by_length;
    for (std::size_t knob = 0; knob < best.size(); knob++)
        for (std::size_t value = 0; value < untried_.space().knobs()[knob].values.size(); value++) {
            const std::size_t length = value < best[knob] ? best[knob] - value : value - best[knob];
            if (length == 0 || length > longest_step) continue;
            if (auto config = step(best, knob, value))
                by_length[length + (best[knob] == 0 || value == 0)].push_back(*std::move(config));
        }
    steps_.clear();
    for (auto& [length, configs] : by_length) {
        shuffle_items(untried_.random(), configs);
        steps_.insert(steps_.end(), configs.begin(), configs.end());
    }
}

// All the changes of `over`, and those of `base` that go with them.
std::optional<Config> Climb::cross(const Config& base, const Config& over) const {
    Config config = base;
    std::vector<bool> kept(over.size());
    for (std::size_t knob = 0; knob < over.size(); knob++) {
        kept[knob] = over[knob] != 0;
        if (kept[knob]) config[knob] = over[knob];
    }
    return untried_.space().settle(std::move(config), kept);
}

std::optional<Config> Climb::step(Config config, std::size_t knob, std::size_t value) {
    config[knob] = static_cast<std::uint16_t>(value);
    std::vector<bool> kept(config.size());
    kept[knob] = true;
    if (auto settled = untried_.space().settle(config, kept)) return settled;
    return untried_.changed(std::move(config), knob, value);
}

std::optional<Config> Climb::random_step(const Config& config) {
    const std::size_t knob = random_below(untried_.random(), config.size());
    return step(config, knob, random_below(untried_.random(), untried_.space().knobs()[knob].values.size()));
}

// Those that are passed over stay for a later turn.
std::optional<Config> Climb::take_first(std::vector<Config>& configs, bool may_be_slow) const {
    std::erase_if(configs, [this](const Config& config) { return untried_.tried(config); });
    const auto found = std::ranges::find_if(configs, [&](const Config& config) {
        return (may_be_slow || !looks_slow(config)) &&
               (turns_ % turns_for_a_loser == 0 || !looks_lost(config));
    });
    return found == configs.end() ? std::nullopt : std::optional(*found);
}

bool Climb::is_loser(std::size_t knob) const {
    return changed_[knob].timed >= losing_tries &&
           changed_[knob].least_time >= losing_ratio * opening_.original_time;
}

bool Climb::looks_lost(const Config& config) const {
    for (std::size_t knob = 0; knob < config.size(); knob++)
        if (config[knob] != 0 && is_loser(knob)) return true;
    return false;
}

bool Climb::is_slow(double time) const {
    return results_.any_succeeded() && time > slow_ratio * results_.time(results_.best()) &&
           time > 2 * opening_.overhead_time;
}

// The best changes it, and nothing that leaves it as written has been fast.
bool Climb::is_vital(std::size_t knob) const {
    return is_slow(as_written_[knob].least_time) && results_.config(results_.best())[knob] != 0;
}

bool Climb::looks_slow(const Config& config) const {
    for (std::size_t knob = 0; knob < config.size(); knob++)
        if (config[knob] == 0 && is_vital(knob)) return true;
    return false;
}

bool Climb::affords_slow_try() const {
    if (!is_slow(opening_.original_time)) return true;
    const auto is_risk = [this](const Config& config) { return looks_slow(config); };
    double slow_time = opening_.original_time * static_cast<double>(std::ranges::count_if(pending_, is_risk));
    double other_time = 0;
    for (std::size_t number = first_own_result_; number < results_.size(); number++) {
        const double time = std::isfinite(results_.time(number)) ? results_.time(number) : 0;
        (is_slow(time) ? slow_time : other_time) += time + opening_.overhead_time;
    }
    return slow_time <= most_slow_time * other_time;
}

}  // namespace warptune
