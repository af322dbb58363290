// A second opinion on a program's winners: the time that its host spends launching kernels and waiting for
// them.
#pragma once

#include <functional>

#include "tuner/program/result.hpp"

namespace warptune::program {

// The most that winners may slow a program by.
inline constexpr double most_slowdown = 1.02;

struct HostTrial {
    Comparison gpu;
    double launches = 0;
    double replaced_launches = 0;
    double routed_launches = 0;  // those replaced one at a time
    std::size_t rounds = 1;
    // One run, or nothing if it gave no time. Empty if the program cannot be timed so.
    std::function<std::optional<double>(bool with_winners)> time_us;
};

struct HostVerdict {
    std::optional<Comparison> times;  // nothing where the GPU's say enough, or where it cannot be measured
    std::string objection;            // why the winners must go
    std::string warning;
};

HostVerdict hold_host_trial(const HostTrial& trial);

}  // namespace warptune::program
