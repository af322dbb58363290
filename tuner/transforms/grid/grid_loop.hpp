// Finds a kernel that is one grid-stride loop, and whose work would be the same on any other grid.
#pragma once

#include "tuner/syntax/counted_loop.hpp"
#include "tuner/transforms/launch_value.hpp"

namespace warptune {

// Turn k of block b has the counter that block b + k * blocks would begin with.
struct GridLoop {
    syntax::CountedLoop loop;
    std::size_t axis = 0;
    Expression first;  // these two name built-ins
    Expression step;
    Expression end;                      // one more than the last counter
    bool is_end_known = true;            // or else that is as far as the counter's type goes
    bool has_wide_counter = false;       // of 64 bits
    std::vector<Expression> conditions;  // that a call must meet
    bool adds_floats = false;            // to a sum that several turns share
    bool has_float_sums = false;         // each thread's own, which it adds to memory after the loop
};

// With both, the loop must keep its grid. It may still be known to run once there.
struct FoundGridLoop {
    std::optional<GridLoop> loop;
    std::string why_not;
};

FoundGridLoop find_grid_loop(const KernelTree& tree);

// Why two turns of one thread might use the same memory, other than to read it or to accumulate in it. Turns
// of different threads cannot, or they would race. Adds to the loop's conditions.
std::string why_turns_meet(const KernelTree& tree, GridLoop& grid);

}  // namespace warptune
