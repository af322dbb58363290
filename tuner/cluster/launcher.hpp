// What a process can tell of an MPI job from its environment, without loading MPI.
#pragma once

#include <string_view>

namespace warptune {

// How many processes mpirun, mpiexec or srun started together with this one; 1 if none of them did.
int launched_ranks();

// Ends each message that says why the ranks cannot work together.
inline constexpr std::string_view no_mpi_advice = "--no-mpi makes each process a tuner of its own";

}  // namespace warptune
