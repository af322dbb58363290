// Reading the database and loading a winner take milliseconds, and a program's own clock often runs from just
// before its first launch. So the first is done while the driver starts, and the second at a context's
// first allocation.
#pragma once

namespace warptune::run {

void ready_winners_early();

}  // namespace warptune::run
