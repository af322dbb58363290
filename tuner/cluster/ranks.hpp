// One search across an MPI job: rank 0 sends out configurations, and the others compile and measure them.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "tuner/cluster/job.hpp"
#include "tuner/session/session.hpp"

namespace warptune {

struct Participants {
    std::vector<int> ranks;             // that help rank 0
    std::vector<std::string> left_out;  // a sentence on each of the others
};

// Every rank calls this. A rank with another device or toolchain than rank 0's is left out; one with another
// problem is an InputError. Only rank 0 learns of all, and each other only of itself.
Participants admit_ranks(Job& job, const std::deque<Generator>& problems, const DeviceInfo& info, int nvrtc,
                         const SessionOptions& options);

// On rank 0: has that rank start on the next problem.
std::unique_ptr<Evaluator> open_remote_evaluator(Job& job, int rank);

// On the others: does rank 0's bidding for one problem.
void serve_search(Job& job, const Tools& tools, SessionGpu gpu, const SessionOptions& options);

}  // namespace warptune
