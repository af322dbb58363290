// Makes an executable its own worker program, so that it needs no other file.
#pragma once

#include <string>
#include <vector>

namespace warptune {

// For the top of `main`, with the arguments that follow the program's name. It does not return if this
// process was started as a worker.
void serve_own_workers(const std::vector<std::string>& words);

}  // namespace warptune
