// All the kernels that the program has launched, or is expected to.
#pragma once

#include "tools/preload/run/tuned_kernel.hpp"

namespace warptune::run {

// These read the database where they first need to. What goes wrong there is said once, and not thrown.
TunedKernel& tuned_kernel(const hooks::Kernel& kernel);
// A kernel of that image, before the program has loaded it. Null if it has no winner.
TunedKernel* expected_kernel(const std::string& symbol, const fatbin::CodeDigest& image);
bool has_any_winner();

void abandon_context(cu::Context context);

// Which launches took which route, if that was asked for.
void print_report();

}  // namespace warptune::run
