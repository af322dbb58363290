#include "search/recorded.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/input_error.hpp"
#include "core/statistics.hpp"
#include "search/strategy.hpp"

namespace warptune {
namespace {

// Numbers by value, then the rest by their text.
struct ValueOrder {
    bool operator()(const Value& a, const Value& b) const {
        const auto ordered = [](const Value& value) {
            return value.is_number() && !std::isnan(value.as_float());
        };
        if (ordered(a) != ordered(b)) return ordered(a);
        return ordered(a) ? less_than(a, b) : a.repr() < b.repr();
    }
};

std::vector<Knob> recorded_knobs(const std::vector<Scope>& rows) {
    if (rows.empty()) throw InputError("the recording has no configurations");
    std::map<std::string, std::set<Value, ValueOrder>> columns;
    for (std::size_t i = 0; i < rows.size(); i++) {
        const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
        if (!std::ranges::equal(rows[i], rows[0], same_name)) {
            throw InputError(fmt::format("configuration {} has other parameters than the first", i + 1));
        }
        for (const auto& [name, value] : rows[i]) columns[name].insert(value);
    }
    std::vector<Knob> knobs;
    knobs.reserve(columns.size());
    for (const auto& [name, values] : columns) knobs.push_back({name, {values.begin(), values.end()}});
    return knobs;
}

// Space::find would scan each knob's values.
Config recorded_config(const std::vector<Knob>& knobs, const Scope& row) {
    Config config;
    for (const Knob& knob : knobs) {
        const auto found =
            std::lower_bound(knob.values.begin(), knob.values.end(), row.at(knob.name), ValueOrder());
        config.push_back(static_cast<std::uint16_t>(found - knob.values.begin()));
    }
    return config;
}

}  // namespace

RecordedSpace::RecordedSpace(const std::vector<Scope>& rows, const std::vector<std::optional<double>>& times)
    : space_(recorded_knobs(rows)) {
    std::vector<Config> configs;
    std::map<Config, std::vector<double>> samples;
    for (std::size_t i = 0; i < rows.size(); i++) {
        configs.push_back(recorded_config(space_.knobs(), rows[i]));
        const std::optional<double> time = times.at(i);
        if (!time) continue;
        if (!std::isfinite(*time) || *time <= 0) {
            throw InputError(
                fmt::format("configuration {} has the time {}; times must be above 0", i + 1, *time));
        }
        samples[configs.back()].push_back(*time);
    }
    if (samples.empty())
        throw InputError("every configuration of the recording failed, so it has no optimum");
    space_ = space_.only(std::move(configs));
    for (const auto& [config, repeats] : samples) {
        const double time = median(repeats).value;
        best_time_ = times_.empty() ? time : std::min(best_time_, time);
        times_.emplace(config, time);
    }
}

std::optional<double> RecordedSpace::time(const Config& config) const {
    const auto found = times_.find(config);
    return found == times_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<double> replay(const RecordedSpace& recorded, std::string_view strategy_name, std::size_t budget,
                           std::uint64_t seed, std::size_t batch) {
    const auto strategy = make_strategy(strategy_name, recorded.space(), {.seed = seed});
    const std::size_t tries = std::min(budget, static_cast<std::size_t>(recorded.space().size().count));
    std::vector<double> curve;
    double fraction = 0;
    // Once the optimum is found, no further try can change the curve.
    while (curve.size() < tries && fraction < 1) {
        const std::vector<Config> configs =
            strategy->ask(std::clamp<std::size_t>(batch, 1, tries - curve.size()));
        if (configs.empty()) break;
        for (const Config& config : configs) {
            const std::optional<double> time = recorded.time(config);
            strategy->tell(config, time);
            if (time) fraction = std::max(fraction, recorded.best_time() / *time);
            curve.push_back(fraction);
        }
    }
    curve.resize(tries, fraction);
    return curve;
}

}  // namespace warptune
