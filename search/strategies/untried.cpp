#include "search/strategies/untried.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/random.hpp"

namespace warptune {

Untried::Untried(Space space, const StrategyOptions& options)
    : space_(std::move(space)), random_(options.seed) {
    add_hints(options.hints);
}

void Untried::add_hints(const std::vector<Config>& later) {
    hints_.insert(hints_.begin(), later.rbegin(), later.rend());
    std::erase_if(hints_, [this](const Config& hint) { return !space_.contains(hint); });
}

std::optional<Config> Untried::pop_untried(std::vector<Config>& stack) const {
    while (!stack.empty()) {
        Config config = std::move(stack.back());
        stack.pop_back();
        if (!tried(config)) return config;
    }
    return std::nullopt;
}

std::optional<Config> Untried::next_hint() {
    return pop_untried(hints_);
}

void Untried::list_remaining(bool shuffled) {
    if (std::exchange(listing_tried_, true)) return;
    remaining_ = space_.list((std::size_t{1} << 20) + 4 * tried_.size());
    if (!remaining_) return;
    std::ranges::reverse(*remaining_);
    if (shuffled) shuffle_items(random_, *remaining_);
}

// Sampling serves until it keeps meeting what has been tried. Only a list can then tell what is left.
std::optional<Config> Untried::next_random() {
    constexpr int draws_before_listing = 20;
    constexpr int most_draws = 2000;
    for (int draws = 1; !remaining_ && draws <= most_draws; draws++) {
        std::optional<Config> config = space_.sample(random_);
        if (!config || !tried(*config)) return config;
        if (draws == draws_before_listing) list_remaining(true);
    }
    return remaining_ ? pop_untried(*remaining_) : std::nullopt;
}

std::optional<Config> Untried::next_in_order() {
    list_remaining(false);
    return next_random();
}

std::optional<Config> Untried::changed(Config config, std::size_t knob, std::size_t value) {
    config[knob] = static_cast<std::uint16_t>(value);
    if (space_.contains(config)) return config;
    return space_.repair(std::move(config), knob, random_);
}

std::vector<Config> Untried::around(const Config& config) {
    constexpr std::size_t reach = 16;
    std::vector<Config> found;
    for (std::size_t knob = 0; knob < config.size(); knob++) {
        const std::size_t count = space_.knobs()[knob].values.size();
        const std::size_t now = config[knob];
        for (std::size_t value = 0; value < count; value++) {
            const bool near = value + reach >= now && value <= now + reach;
            if (value == now || (!near && random_below(random_, count) >= 2 * reach)) continue;
            std::optional<Config> other = changed(config, knob, value);
            if (other && !tried(*other)) found.push_back(*std::move(other));
        }
    }
    shuffle_items(random_, found);
    return found;
}

std::vector<Config> StepwiseStrategy::ask(std::size_t count) {
    std::vector<Config> configs;
    while (configs.size() < count) {
        std::optional<Config> config = untried_.next_hint();
        if (!config) config = propose();
        if (!config) break;
        untried_.mark(*config);
        asked(*config);
        configs.push_back(*std::move(config));
    }
    return configs;
}

void StepwiseStrategy::tell(const Config& config, std::optional<double> time) {
    if (!untried_.space().contains(config)) return;
    untried_.mark(config);
    learn(config, time && !std::isnan(*time) ? std::max(*time, std::numeric_limits<double>::min())
                                             : std::numeric_limits<double>::infinity());
}

}  // namespace warptune
