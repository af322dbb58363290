// Which physical thread does the work of which threads of the original launch. Axes are the original's.
#pragma once

#include "tuner/rewrite/built_ins.hpp"
#include "tuner/transforms/draft.hpp"

namespace warptune {

struct ThreadMapping {
    Extents written{1, 1, 1};                  // the original's block
    Extents block{1, 1, 1};                    // the physical block's threads along each axis
    std::array<std::size_t, 3> slot{0, 1, 2};  // the physical axis that serves each
    unsigned items = 1;
    std::size_t item_axis = 0;
    bool adjacent = false;  // a thread's items are neighbours, and not a block apart
    unsigned spacing = 0;   // or else that many places apart, unless it is 0; it divides the block
    // What the body probably checks its position against.
    std::array<std::optional<KnownScalar>, 3> bounds;

    unsigned tile(std::size_t axis) const { return block[axis] * (axis == item_axis ? items : 1); }
    bool moves(std::size_t axis) const {
        return slot[axis] != axis || block[axis] != written[axis] || tile(axis) != written[axis];
    }
    bool moves_any() const { return moves(0) || moves(1) || moves(2); }
    bool may_overhang(std::size_t axis) const { return written[axis] % tile(axis) != 0; }
};

// What the kernel counts a thread's items with.
inline std::string item_name(const Unit& unit) {
    return fresh_name(unit, "item");
}

// Makes each physical thread run the body for its threads of the original launch. The draft's own launch must
// still have the original's grid.
void write_mapping(const ThreadMapping& mapping, const BuiltInUses& uses, VariantDraft& draft);

}  // namespace warptune
