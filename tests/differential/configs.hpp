// The configurations to force as winners.
#pragma once

#include "search/space.hpp"
#include "tests/differential/dice.hpp"

namespace warptune::differential {

// Some knobs as written and some not. Only with `relaid` may it change a layout, and then it does if it can.
Config random_config(const Space& space, Dice& dice, bool relaid);

// The first values, and then each other value of each knob in turn, with no more changes than the constraints
// ask for.
std::vector<Config> each_value_in_turn(const Space& space);

// "items.count=4, load.table=shared", or "as written".
std::string changed_knobs(const Space& space, const Config& config);

}  // namespace warptune::differential
