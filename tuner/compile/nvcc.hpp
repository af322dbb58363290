// nvcc, for the code that NVRTC cannot compile and for the macros that a program's compiler defines.
#pragma once

#include <memory>

#include "tuner/compile/compiler.hpp"

namespace warptune {

// NVRTC in this process, and nvcc for the requests that ask for it. The tuner uses it only inside workers.
std::unique_ptr<Compiler> open_compilers();

// The end of a sentence that says how to get nvcc.
inline constexpr std::string_view how_to_get_nvcc =
    "install the CUDA toolkit's nvcc, and put it on the PATH or point CUDA_HOME at it";

}  // namespace warptune
