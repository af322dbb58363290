// Which GPUs a request uses, and their benches.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tuner/cluster/job.hpp"
#include "tuner/engine/observer.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

// Their numbers, in a list for each kind of device. `job` is null outside an MPI job.
std::vector<std::vector<int>> choose_gpus(const Request& request, const Job* job);

// "GPU 1", or "GPU 1 of rank 2 on node7".
std::string gpu_name(int ordinal, const Job* job);

// That GPU's, or the recording that stands in for it. It is a Recorder if the request records.
std::unique_ptr<Bench> open_bench(const Request& request, const Problem& problem, int ordinal,
                                  Observer& observer);

}  // namespace warptune
