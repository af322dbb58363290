// All the kernels that the program has launched, or is expected to.
#pragma once

#include "tools/preload/run/tuned_kernel.hpp"

namespace warptune::run {

// These read the database where they first need to. What goes wrong there is said once, and not thrown.
TunedKernel& tuned_kernel(const hooks::Kernel& kernel);
// A kernel of that image, before the program has loaded it. Null if it has no winner.
TunedKernel* expected_kernel(const std::string& symbol, const fatbin::CodeDigest& image);
bool has_any_winner();
// Reads a small database's winners before it is known which are wanted. It is for a thread of its own. It is
// silent, waits for no lock on the file, and calls neither the driver nor the dynamic loader, whose lock the
// program's thread may hold.
void read_ahead() noexcept;

// Whether it is known that no winner can serve, and that none of the expected kernels has been edited.
bool has_nothing_to_do();

void abandon_context(cu::Context context);

// Which launches took which route, if that was asked for.
void print_report();

}  // namespace warptune::run
