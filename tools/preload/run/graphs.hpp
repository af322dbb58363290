// Puts winners in the program's executable graphs. Its own graphs keep its kernels and arguments, so whatever
// it reads from them, and every update that it makes from them, is as it would have been.
#pragma once

namespace warptune::run {

void watch_graphs();

}  // namespace warptune::run
