#include "tuner/session/knobs.hpp"

#include <algorithm>
#include <cmath>

namespace warptune {

std::vector<KnobWorth> knob_worths(const std::vector<Knob>& knobs, const std::vector<Tried>& tried) {
    std::vector<KnobWorth> worths;
    for (std::size_t k = 0; k < knobs.size(); k++) {
        if (knobs[k].values.size() < 2) continue;
        KnobWorth& knob = worths.emplace_back(KnobWorth{knobs[k].name});
        for (const Value& value : knobs[k].values) knob.values.push_back({value});
        for (const auto& [config, measurement, reused] : tried) {
            ValueWorth& worth = knob.values[config[k]];
            worth.tried++;
            worth.tried_relaid += measurement.relaid;
            std::optional<double>& best_us = measurement.relaid ? worth.best_relaid_us : worth.best_us;
            if (measurement.status == Status::ok)
                best_us = std::min(best_us.value_or(HUGE_VAL), measurement.time_us.value);
        }
        std::ranges::stable_sort(knob.values, {}, [](const ValueWorth& worth) {
            return std::pair(worth.best_us.value_or(HUGE_VAL), worth.best_relaid_us.value_or(HUGE_VAL));
        });
    }
    return worths;
}

}  // namespace warptune
