// Finds the numbers in memory that a loop can keep in registers, and store once when it ends.
#pragma once

#include <functional>

#include "tuner/loops/loop_facts.hpp"

namespace warptune::loops {

struct HeldCell {
    const Node* loop = nullptr;
    Cell cell;
    // Where the loop touches the cell if it runs at all, so that it can be read beforehand. Otherwise its
    // address may be no valid one, and it is read when it is first used.
    std::optional<syntax::CountedLoop> shape;
};

// Each is held by the outermost loop that can. `taken` are accesses that stay out of it.
std::vector<HeldCell> find_held_cells(const Body& body, Accesses taken,
                                      const std::function<bool(const Node&)>& may_hold);

}  // namespace warptune::loops
