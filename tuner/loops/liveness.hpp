// Whether a variable carries a value into a loop's iteration, or out of the loop. Only for one that does not
// escape, in a body without `goto`.
#pragma once

#include "tuner/loops/body.hpp"

namespace warptune::loops {

// Whether the statement may read the value that the variable had before it.
bool reads_old_value(const Body& body, const Node& statement, const Variable& variable);

// Whether anything may read the value that the statement leaves in the variable.
bool is_read_after(const Body& body, const Node& statement, const Variable& variable);

}  // namespace warptune::loops
