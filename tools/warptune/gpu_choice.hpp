// Which GPUs a tuning command uses, and what each of them did.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "tools/warptune/command_line.hpp"
#include "tuner/cluster/job.hpp"
#include "tuner/session/scheduler.hpp"

namespace warptune {

// Their numbers, in a list for each kind of device. `job` is null outside an MPI job.
std::vector<std::vector<int>> choose_gpus(const CommandLine& line, const Job* job);

// "GPU 1", or "GPU 1 of rank 2 on node7".
std::string gpu_name(int ordinal, const Job* job);

std::string shares_text(const std::map<std::string, GpuShare>& gpus);  // empty for a single GPU
nlohmann::json shares_json(const std::map<std::string, GpuShare>& gpus);

}  // namespace warptune
