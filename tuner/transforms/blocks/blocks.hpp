// Which physical block does the work of which blocks of the original launch, where threads cooperate.
#pragma once

#include "tuner/rewrite/built_ins.hpp"
#include "tuner/transforms/draft.hpp"

namespace warptune {

// The place among the body's own statements where a block makes way for the next.
struct Handover {
    std::size_t begin = 0;
    std::size_t end = 0;  // past the `__syncthreads();` that stands there, or else `begin`
};

struct BlockMapping {
    enum class How {
        in_turn,       // each to its end, in the same shared memory
        interleaved,   // each up to the handover, and then each to its end, in shared memory of its own
        side_by_side,  // each in a warp, or a part of one, and in shared memory of its own
    };

    unsigned count = 1;
    std::size_t axis = 0;  // that they are neighbours along
    How how = How::in_turn;
    Handover handover;
    std::string place = "blockIdx";  // the physical block's, as C++
};

// Each block's part of dynamic shared memory starts at a multiple of this.
inline constexpr std::size_t shared_part_align_bytes = 128;

// Changes the code and the launch. The draft's own launch must still be the original's.
void write_blocks(const BlockMapping& mapping, const BuiltInUses& uses, VariantDraft& draft);

}  // namespace warptune
