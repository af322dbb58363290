// What each knob was worth: the best time that a search saw with each of its values.
#pragma once

#include <optional>
#include <vector>

#include "tuner/session/pipeline.hpp"

namespace warptune {

struct ValueWorth {
    Value value;
    std::size_t tried = 0;
    std::size_t tried_relaid = 0;  // of those
    std::optional<double> best_us;
    std::optional<double> best_relaid_us;
};

struct KnobWorth {
    std::string name;
    std::vector<ValueWorth> values;  // fastest first, drop-in before re-laid
};

// For the knobs that have more than one value.
std::vector<KnobWorth> knob_worths(const std::vector<Knob>& knobs, const std::vector<Tried>& tried);

}  // namespace warptune
