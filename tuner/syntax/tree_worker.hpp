// Runs libclang in a worker of its own, which gives its memory back and may crash.
#pragma once

#include "tuner/syntax/parse.hpp"

namespace warptune::syntax {

// As parse. Throws std::runtime_error also where the worker crashes or takes too long.
Parsed parse_in_worker(const std::string& text, const std::vector<std::string>& arguments);

// The body of `warptune worker syntax`.
[[noreturn]] void serve_trees();

}  // namespace warptune::syntax
