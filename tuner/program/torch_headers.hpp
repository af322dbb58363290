// Spares a PyTorch extension's kernel the thousands of headers that only its host code needs.
#pragma once

#include "tuner/program/sources.hpp"

namespace warptune::program {

// Drops PyTorch's include folders from the options, if the kernel compiles without them and no #if of the
// user's files can depend on them. With them, each reading takes seconds, and their operators need nvcc.
void leave_out_torch_headers(FoundSource& found, const capture::SurveyedKernel& kernel, Compiler& compiler);

}  // namespace warptune::program
