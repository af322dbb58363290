// A second opinion on a program's winners: the time that its host spends launching kernels and waiting for
// them, and the times that it prints.
#pragma once

#include <functional>

#include "tuner/program/timers.hpp"

namespace warptune::program {

// The most that winners may slow a program by.
inline constexpr double most_slowdown = 1.02;

struct HostRun {
    std::optional<double> launching_us;  // and waiting; nothing if that was not seen whole
    PrintedTimes printed;
};

struct HostTrial {
    Comparison gpu;
    double launches = 0;
    double replaced_launches = 0;
    double routed_launches = 0;  // those replaced one at a time
    std::size_t rounds = 1;
    // One run, or nothing if it failed or was interrupted. Empty if the program cannot be timed so.
    std::function<std::optional<HostRun>(bool with_winners)> run;
    std::function<bool()> has_time_for_round;  // beyond those that the verdict needs
};

struct HostVerdict {
    HostTimes times;
    std::string objection;  // why the winners must go
    std::string warning;
};

HostVerdict hold_host_trial(const HostTrial& trial);

}  // namespace warptune::program
