#include "search/strategies/local.hpp"

#include <cmath>

#include "core/random.hpp"

namespace warptune {

std::optional<Config> LocalSearch::propose() {
    // Random tries give it a start, and keep it from staying in one valley.
    constexpr std::size_t opening_results = 10;
    constexpr std::size_t random_one_in = 8;
    if (results_ < opening_results || random_below(untried_.random(), random_one_in) == 0) {
        return untried_.next_random();
    }
    for (; !centres_.empty(); centres_.erase(centres_.begin())) {
        Centre& centre = centres_.begin()->second;
        if (!centre.neighbours) centre.neighbours = untried_.around(centre.config);
        if (auto config = untried_.pop_untried(*centre.neighbours)) return config;
    }
    return untried_.next_random();
}

void LocalSearch::learn(const Config& config, double time) {
    results_++;
    if (std::isfinite(time)) centres_.emplace(time, Centre{config});
}

}  // namespace warptune
