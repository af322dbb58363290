// Refuses a request that cannot be met, before any work is done for it.
#pragma once

#include "tuner/engine/request.hpp"

namespace warptune {

// Throws InputError. `ranks` is 1 outside an MPI job.
void validate(const Request& request, int ranks);

}  // namespace warptune
