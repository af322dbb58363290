// Reading the database and loading a winner take milliseconds, and a program's own clock often runs from just
// before its first launch. So both are done at a context's first allocation, which is part of its start.
#pragma once

namespace warptune::run {

void watch_first_allocations();

}  // namespace warptune::run
