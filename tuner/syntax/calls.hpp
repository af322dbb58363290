// The ways in which a kernel reaches its helpers. A function that is called from two places appears twice.
#pragma once

#include "tuner/syntax/tree.hpp"

namespace warptune::syntax {

// One function, as reached by one chain of calls from the kernel.
struct Activation {
    const Function* function = nullptr;
    std::size_t caller = none;
    const Node* call = nullptr;  // in the caller
    std::vector<std::size_t> callees;
};

// The kernel is the first, and callers come before their callees. Recursive calls are left out, as are all
// past a few thousand. The tree must outlive the result.
std::vector<Activation> find_activations(const Tree& tree);

}  // namespace warptune::syntax
