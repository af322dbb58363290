// Stand-ins for the CUDA runtime and CUPTI over the test driver: enough to run a program built by nvcc, and
// to watch it as the real ones do.
#pragma once

#include <cupti.h>

#include <string_view>

namespace warptune::testing {

void announce_module(std::string_view image);
// Launches through the test driver, with the subscriber's callbacks around it and an activity record after.
CUresult watched_launch(const char* symbol, const cuLaunchKernel_params& call);

}  // namespace warptune::testing
