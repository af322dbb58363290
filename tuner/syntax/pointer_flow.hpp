// Follows a kernel's pointers through offsets, casts, structs and calls, to the expressions that read through
// them.
#pragma once

#include <map>
#include <utility>

#include "tuner/source/unit.hpp"
#include "tuner/syntax/calls.hpp"

namespace warptune::syntax {

// An expression that, for any input, reads from the memory of one of the kernel's pointers and from no other.
struct Read {
    std::size_t activation = 0;
    const Node* value = nullptr;
    // The whole element that is read, or that the value is a member of. Null after a cast to another type.
    const Node* element = nullptr;
    bool through_arrow = false;  // then `element` is a pointer to it
};

struct BufferReads {
    std::vector<Read> reads;  // without those that cannot be proved
    // Its address may be seen: stored, made a number, compared with another buffer's, or not followed.
    bool is_exposed = false;
};

// By the kernel's parameter, and the pointer's offset there in bytes.
using Reads = std::map<std::pair<std::size_t, std::size_t>, BufferReads>;

// The tree does not show where one runs.
bool has_destructor(const Declaration& declaration);

Reads find_reads(const Unit& unit, const Tree& tree, const std::vector<Activation>& activations);

}  // namespace warptune::syntax
