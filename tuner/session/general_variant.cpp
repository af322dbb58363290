#include "tuner/session/general_variant.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/transforms/knob_names.hpp"

namespace warptune {
namespace {

// Making a variant to see what it fixes takes a fraction of a millisecond.
constexpr std::size_t most_looked_at = 500;
// Less would seldom stand in the last race.
constexpr double least_gain = 1.01;

bool can_stand_in(const Generator& generator, const Config& config, const Variant& winner) {
    try {
        const Variant variant = generator.variant(config);
        return !variant.fixes_scalars &&
               std::ranges::equal(variant.layouts, winner.layouts, {}, &LayoutSource::id, &LayoutSource::id);
    } catch (const InputError&) {
        return false;
    }
}

// A divisor that is no longer compiled in needs a multiplier to stay fast.
void add_with_multipliers(const Space& space, std::vector<Config>& configs) {
    for (const Config& config : std::vector(configs)) {
        Scope values = space.values(config);
        if (!values.contains(knob::multiply)) return;
        values[knob::multiply] = true;
        const std::optional<Config> other = space.find(values);
        if (other && space.contains(*other) && std::ranges::count(configs, *other) == 0)
            configs.push_back(*other);
    }
}

}  // namespace

std::vector<Config> general_neighbours(const Space& space, const Config& config) {
    std::vector<Config> found = space.neighbours(config);
    Scope values = space.values(config);
    values[knob::constants] = "none";
    if (const std::optional<Config> plain = space.find(values); plain && !space.contains(*plain))
        for (Config& other : space.neighbours(*plain))
            if (other != config) found.push_back(std::move(other));
    return found;
}

std::optional<Config> general_variant(const Tools& tools, const Variant& winner, const Config& config,
                                      const std::vector<Tried>& ranking, const Baseline& baseline,
                                      const std::vector<Config>& rejected) {
    if (!winner.fixes_scalars) return std::nullopt;
    std::optional<Config> best;
    // Re-laid data cannot go to the original, so there any variant is better than none.
    double best_us = winner.layouts.empty() ? baseline.time_us.value / least_gain : 1e30;
    for (std::size_t k = 0;
         k < std::min(ranking.size(), most_looked_at) && ranking[k].measurement.time_us.value < best_us;
         k++) {
        if (!can_stand_in(tools.generator, ranking[k].config, winner)) continue;
        best = ranking[k].config;
        best_us = ranking[k].measurement.time_us.value;
    }

    // A search that has learnt that constants pay seldom tries its best without them.
    const Space space = tools.bench.measurable(tools.generator.space());
    std::vector<Config> nearby = general_neighbours(space, config);
    std::erase_if(nearby, [&](const Config& other) { return !can_stand_in(tools.generator, other, winner); });
    add_with_multipliers(space, nearby);
    std::erase_if(nearby, [&](const Config& other) { return std::ranges::count(rejected, other) > 0; });
    const std::vector<Candidate> candidates = make_candidates_apart(tools, nearby);
    for (std::size_t k = 0; k < nearby.size(); k++) {
        if (candidates[k].status != Status::ok) continue;
        const Measurement measurement = tools.bench.measure(candidates[k].runnable, best_us);
        if (measurement.status != Status::ok || measurement.time_us.value >= best_us) continue;
        best = nearby[k];
        best_us = measurement.time_us.value;
    }
    return best;
}

}  // namespace warptune
