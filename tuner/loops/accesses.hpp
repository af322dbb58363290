// All that a function reads and writes, in its variables and in memory. Its helpers' accesses count as the
// call's.
#pragma once

#include "tuner/syntax/polynomial.hpp"

namespace warptune::loops {

using syntax::Node;
using syntax::Polynomial;
using syntax::Variable;

struct Memory {
    enum class Kind {
        unknown,
        constant,  // no kernel writes it
        local,
        buffer,
    };

    Kind kind = Kind::unknown;
    const Variable* variable = nullptr;  // the local, or the parameter that leads to the buffer
    std::string buffer;                  // the pointer, as the function names it: "view.data"

    bool operator==(const Memory&) const = default;
};

struct Access {
    const Node* node = nullptr;  // the lvalue, or else the call or whatever is not understood
    Memory memory;
    // In bytes, modulo 2^32. A buffer's has a pointer among its atoms, and a local's counts from its start.
    // Only an lvalue can have one.
    std::optional<Polynomial> address;
    std::size_t size_bytes = 0;
    bool reads = false;
    bool writes = false;
    const Node* assignment = nullptr;  // or increment
    std::string atomic;                // "atomicAdd"
    bool is_discarded = false;         // the value of that assignment or atomic is not used
    std::size_t at = 0;                // a token of the expression that makes it
};

// What cannot be followed, such as printf or inline PTX, reads and writes unknown memory.
std::vector<Access> find_accesses(const Unit& unit, const syntax::Variables& variables);

}  // namespace warptune::loops
