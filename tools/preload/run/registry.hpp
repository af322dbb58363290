// All the kernels that the program has launched.
#pragma once

#include "tools/preload/run/tuned_kernel.hpp"

namespace warptune::run {

// Reads the database at a kernel's first launch. What goes wrong there is said once, and not thrown.
TunedKernel& tuned_kernel(const hooks::Kernel& kernel);

void abandon_context(cu::Context context);

// Which launches took which route, if that was asked for.
void print_report();

}  // namespace warptune::run
