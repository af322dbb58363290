// What a kernel's PTX shows of its blocks: how their threads meet, and what memory they share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tuner/ptx/module.hpp"

namespace warptune {

struct BlockFacts {
    // Why a thread that has ended cannot begin on another block's work, in words that finish "its threads
    // ...". The second is for blocks whose width is a multiple of a warp's.
    std::string why_out_of_step;
    std::string why_out_of_step_in_whole_warps;
    bool has_barriers = false;
    bool has_warp_exchanges = false;
    bool fences_in_loop = false;  // so plain loads may poll

    std::map<std::string, std::size_t> shared_bytes;  // by mangled name; 0 for dynamic shared memory
    std::size_t shared_align_bytes = 1;
    // By mangled name, the size in bytes of each __constant__ variable that a warp may read in several places
    // at once. This one is a guess.
    std::map<std::string, std::size_t> scattered_tables;
};

// `functions` are the kernel and all that it may call.
BlockFacts survey_blocks(const ptx::Module& module, const std::vector<std::size_t>& functions);

std::size_t static_shared_bytes(const BlockFacts& facts);

}  // namespace warptune
