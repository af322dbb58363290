// Puts winners in the program's executable graphs. Its own graphs keep its kernels and arguments, so whatever
// it reads from them, and every update that it makes from them, is as it would have been.
#pragma once

#include "tools/preload/hooks/abi.hpp"

namespace warptune::run {

// Throws CudaError.
bool has_tuned_kernel(cu::Graph graph);

void watch_graphs();

}  // namespace warptune::run
