// Reads a kernel's source for what would make a rewrite change its meaning. In doubt, it objects.
// Each function gives its reason, with the place, or nothing.
#pragma once

#include "core/call.hpp"
#include "tuner/ptx/facts.hpp"
#include "tuner/source/unit.hpp"

namespace warptune {

// Against writing the kernel anew in any way.
std::string why_not_rewritable(const Unit& unit);

// Against running each of its threads in another block, or after one another in one thread. With a
// tree, find_built_ins judges helpers and cooperative groups instead.
std::string why_threads_are_tied(const Unit& unit, const PtxFacts& facts, bool has_tree);

// Against moving an access across anything but a block's barriers: fences, spin-waits, waits for other
// kernels.
std::string why_threads_may_signal(const PtxFacts& facts);

// Whether a copy of the element, made whole, can stand for it.
bool can_copy(const Type& element);

// Against an object that can only be indexed, and gives copies, in the place of this pointer parameter.
std::string why_pointer_is_needed(const Unit& unit, const Token& parameter, const Type& element);

}  // namespace warptune
