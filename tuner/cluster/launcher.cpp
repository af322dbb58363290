#include "tuner/cluster/launcher.hpp"

#include <algorithm>
#include <cstdlib>

namespace warptune {

int launched_ranks() {
    // Slurm's comes last, since mpirun starts its own daemons with srun. SLURM_NTASKS would not do: the
    // script of a batch job has it too.
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
        if (const char* count = std::getenv(variable)) return std::max(1, std::atoi(count));
    return 1;
}

}  // namespace warptune
