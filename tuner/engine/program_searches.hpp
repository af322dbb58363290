// Tunes a program's recorded launches one after another, on one budget.
#pragma once

#include "tuner/capture/survey.hpp"
#include "tuner/engine/observer.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

struct LaunchToTune {
    Problem problem;
    capture::LaunchGroup group;

    std::optional<RunResult> result;
    std::string failure;  // why there is none
};

struct ProgramSearches {
    const Request& request;
    Budget budget;                 // for all of them, from now
    std::uint64_t program_ns = 0;  // its GPU time
    int gpu = 0;
    const DeviceInfo& device;
    CompilePool& pool;
    Observer& observer;
};

// The heaviest goes first, and what one leaves of its share goes to those that follow. Sets each one's result
// or failure. Returns whether the observer asked for a stop.
bool tune_launches(const ProgramSearches& searches, std::vector<LaunchToTune>& launches);

}  // namespace warptune
