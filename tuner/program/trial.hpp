// The last word on winners: the program's own GPU time with and without them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tuner/capture/plain_run.hpp"
#include "tuner/capture/program_times.hpp"
#include "tuner/program/host_trial.hpp"

namespace warptune::program {

struct KernelOnTrial {
    std::string symbol;
    std::string code;
    bool has_winner = false;  // that `run` is to use
    // Such a winner must gain. One of an earlier command may be for other calls, and need only do no harm.
    bool has_new_winner = false;
    // Its winner's power over the original's, if it is to save energy. It may be slower by as much as it is
    // lower.
    double power_ratio = 1;
};

struct Trial {
    std::vector<KernelOnTrial> kernels;
    std::size_t rounds = 1;
    // One run of the program. Nothing if the user interrupted it.
    std::function<std::optional<capture::ProgramTimes>(bool with_winners)> run;
    // The same by the host's clock. Empty if the program cannot be timed so.
    std::function<std::optional<capture::ProgramTimes>(bool with_winners)> run_by_hosts_clock;
    // The same with no recorder, for its own timers. These runs are made only while the budget has room.
    std::function<std::optional<capture::PlainRun>(bool with_winners)> run_plainly;
    std::function<bool()> has_time_for_round;
    // Takes the likeliest culprits among that kernel's winners out of the runs that follow, and new ones
    // first. Returns whether any are left.
    std::function<bool(std::size_t kernel, const std::string& why)> withdraw;
};

struct KernelVerdict {
    std::optional<Comparison> times;
    bool is_replaced = false;
};

// Its times are from runs with just the winners that remain.
struct Verdict {
    std::vector<KernelVerdict> kernels;
    std::optional<Comparison> total;
    std::optional<Comparison> host;
    OwnTimers own;
    std::size_t rounds = 0;
    std::vector<std::string> warnings;
};

// Runs the program with and without the winners in turn, and again after withdrawing any.
Verdict hold_trial(const Trial& trial);

}  // namespace warptune::program
