// Tells the braced lists that only store their values from those that do more.
#pragma once

#include "tuner/syntax/tree.hpp"

namespace warptune::syntax {

// Clang shows a list as it is written: without the constructors, conversions and default values that it runs,
// and without the references that it binds. This says that it has none of those among its members.
bool is_plain_list(const Tree& tree, const Node& list);

}  // namespace warptune::syntax
