// Recognises the cells of a loop that only gather its iterations' values, so that parts of the loop can
// gather their own.
#pragma once

#include "tuner/loops/loop_facts.hpp"

namespace warptune::loops {

struct Reduction {
    // Named after the types of kernel_templates/spread.cuh.
    enum class Kind {
        folded,  // the order does not matter, but for rounding
        first,   // the first of the best values, which its companions go with
        picked,  // a float's minimum or maximum that takes a tie or a NaN
    };

    Kind kind = Kind::folded;
    std::string operation;    // "Sum"; or the comparison of a new value with the old that takes it: "Less"
    bool is_negated = false;  // it is taken where that comparison fails
    Cell cell;
    std::vector<Cell> companions;
    bool reorders_floats = false;
};

// Takes those that it can from `cells`.
std::vector<Reduction> find_reductions(const LoopFacts& facts, std::vector<Cell>& cells);

}  // namespace warptune::loops
