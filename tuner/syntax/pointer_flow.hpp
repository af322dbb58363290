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

// An expression that names a part of one buffer's memory and no other, where that is read or assigned.
struct Access {
    std::size_t activation = 0;
    const Node* place = nullptr;
    // The element that it is, or is spelt as a part of, or a pointer to that. Else null.
    const Node* element = nullptr;
    std::string field;  // of that element
    bool is_written = false;
};

struct BufferReads {
    std::vector<Read> reads;       // without those that cannot be proved
    std::vector<Access> accesses;  // likewise, and with no limit on their size
    // Its address may be seen: stored, made a number, compared with another buffer's, or not followed.
    bool is_exposed = false;
    // It may be assigned to, or a library gets it without const. The PTX need not show that: it has no store
    // for `x[i] += d; cost = f(x[i]); x[i] -= d;`, and yet the read must see one.
    bool is_written = false;
};

// By the kernel's parameter, and the pointer's offset there in bytes.
using Reads = std::map<std::pair<std::size_t, std::size_t>, BufferReads>;

// The tree does not show where one runs.
bool has_destructor(const Declaration& declaration);

Reads find_reads(const Unit& unit, const Tree& tree, const std::vector<Activation>& activations);

}  // namespace warptune::syntax
