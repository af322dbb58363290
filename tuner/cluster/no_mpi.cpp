// Takes the place of mpi.cpp in a build without MPI.
#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tuner/cluster/launcher.hpp"
#include "tuner/cluster/transport.hpp"

namespace warptune {

std::unique_ptr<Transport> open_transport() {
    throw InputError(
        fmt::format("this is one of {} ranks, but warptune was built without MPI. Install MPI's headers "
                    "(libopenmpi-dev) and build it again; or {}",
                    launched_ranks(), no_mpi_advice));
}

}  // namespace warptune
