// Turns PTX into what the driver loads. A driver refuses the PTX of a newer NVRTC, but takes its machine
// code.
#pragma once

#include <string>
#include <string_view>

#include "tuner/compile/compiler.hpp"

namespace warptune {

// A cubin with the module's kernels and variables, or the PTX itself where this NVRTC makes no machine code.
// The PTX must be the same NVRTC's, for that architecture. Throws std::runtime_error if it does not assemble.
std::string assemble(Compiler& compiler, std::string_view ptx, int arch);

}  // namespace warptune
