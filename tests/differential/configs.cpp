#include "tests/differential/configs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace warptune::differential {
namespace {

// Leaves the configuration as it is if the knob has no such value, or the constraints forbid it.
void try_value(const Space& space, Config& config, std::size_t knob, const Value& value) {
    const std::vector<Value>& values = space.knobs()[knob].values;
    Config changed = config;
    changed[knob] = static_cast<std::uint16_t>(std::ranges::find(values, value) - values.begin());
    if (changed[knob] < values.size() && space.contains(changed)) config = changed;
}

std::optional<Config> nearest_valid(const Space& space, const Config& config, std::size_t kept) {
    if (space.contains(config)) return config;
    for (std::size_t knob = 0; knob < config.size(); knob++) {
        Config changed = config;
        while (knob != kept && ++changed[knob] < space.knobs()[knob].values.size())
            if (space.contains(changed)) return changed;
    }
    Dice dice(1);
    return space.repair(config, kept, dice.engine);
}

}  // namespace

// An even draw from the space would nearly always assume so much that few calls could take its route.
Config random_config(const Space& space, Dice& dice, bool relaid) {
    const std::vector<Knob>& knobs = space.knobs();
    Config config = space.sample(dice.engine).value();
    std::vector<std::size_t> order(knobs.size());
    std::iota(order.begin(), order.end(), 0);
    shuffle_items(dice.engine, order);
    const int as_written_percent = dice.one_of({15, 40, 65});
    for (const std::size_t knob : order)
        if (knobs[knob].name.starts_with("layout.") || dice.percent(as_written_percent))
            try_value(space, config, knob, knobs[knob].values.front());
    // These two have the most to check, and are few among the load strategies.
    for (const std::size_t knob : order)
        if (knobs[knob].name.starts_with("load.") && dice.percent(25))
            try_value(space, config, knob, dice.one_of({"shared", "texture"}));
    for (const std::size_t knob : order) {
        if (!relaid || !knobs[knob].name.starts_with("layout.")) continue;
        const std::vector<Value>& values = knobs[knob].values;
        try_value(space, config, knob, values[dice.between(1, static_cast<int>(values.size()) - 1)]);
        relaid = config[knob] == 0 || dice.percent(30);
    }
    return config;
}

std::vector<Config> each_value_in_turn(const Space& space) {
    std::vector<Config> configs{Config(space.knobs().size(), 0)};
    for (std::size_t knob = 0; knob < space.knobs().size(); knob++) {
        for (Config config = configs.front(); ++config[knob] < space.knobs()[knob].values.size();)
            if (const std::optional<Config> valid = nearest_valid(space, config, knob))
                configs.push_back(*valid);
    }
    return configs;
}

std::string changed_knobs(const Space& space, const Config& config) {
    std::vector<std::string> changes;
    for (std::size_t knob = 0; knob < config.size(); knob++)
        if (const Knob& param = space.knobs()[knob]; config[knob] != 0)
            changes.push_back(param.name + "=" + param.values[config[knob]].text());
    return changes.empty() ? "as written" : fmt::format("{}", fmt::join(changes, ", "));
}

}  // namespace warptune::differential
