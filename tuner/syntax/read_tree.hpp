// Reads a unit's syntax tree, with its places given as the unit's own tokens.
#pragma once

#include <optional>

#include "tuner/source/unit.hpp"
#include "tuner/syntax/tree.hpp"

namespace warptune::syntax {

struct TreeRequest {
    const Unit& unit;
    std::string kernel;                     // its C++ name, with any template arguments
    std::vector<std::string> include_dirs;  // the toolkit's
    std::string standard;                   // "c++17"
    int arch = 0;
};

struct TreeReading {
    std::optional<Tree> tree;
    std::string why_not;  // "libclang 17 or later is not installed"
};

// Clang gets the code that the compiler gets, with the user's macros expanded, so both take the same
// branches.
TreeReading read_tree(const TreeRequest& request);

}  // namespace warptune::syntax
