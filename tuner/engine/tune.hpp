// The engine's main call: searches, verifies, and stores the winners.
//
// Nothing in this folder prints, handles a signal or ends the process, and no call leaves a thread or a
// worker behind. A call that cannot go on throws, InputError if the request or the problem is at fault.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/engine/observer.hpp"
#include "tuner/engine/request.hpp"
#include "tuner/program/result.hpp"

namespace warptune {

class Job;

struct Outcome {
    std::vector<RunResult> runs;   // by kind of GPU, and then by problem
    std::size_t planned_runs = 0;  // more than were made, after a stop or where a GPU was left out
    std::optional<capture::Capture> captured;
    std::optional<program::ProgramResult> program;  // for a ProgramRequest; it holds the runs
    std::string recording;                          // a file's text, for Replay
};

Outcome tune(const Request& request, Observer& observer);

// As one rank of an MPI job. Every rank makes the same call, once, inside Job::run. Only rank 0 has runs.
Outcome tune(const Request& request, Observer& observer, Job& job);

}  // namespace warptune
