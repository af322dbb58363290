// Runs a program once, as it is or with winners in place, for the GPU time of each of its kernels.
#pragma once

#include "tuner/capture/program.hpp"

namespace warptune::capture {

struct TimingOptions {
    std::optional<std::filesystem::path> database;  // whose winners are put in place, as `run` would
    std::optional<std::uint64_t> most_launches;     // the program is ended there
    std::optional<double> limit_s;                  // or that long after its first launch
    // Only the host's times are measured, so that nothing slows the launches. The program runs to its end.
    bool by_hosts_clock = false;
};

struct ProgramTimes {
    std::vector<TimedKernel> kernels;  // heaviest first
    std::uint64_t total_ns = 0;
    // Between one piece of work and the next, up to 1 us each, which no tuning shortens. Only CUPTI leaves
    // these out of the kernels' times.
    std::uint64_t pauses_ns = 0;
    std::uint64_t host_ns = 0;       // in launches, the loads before them, and waits; 0 if that is not known
    std::uint64_t elsewhere_ns = 0;  // the host's other time between launches and their waits
    std::string clock;               // "CUPTI" or "events"
    std::string ending;              // "exit status 3"; empty if it succeeded
    bool was_interrupted = false;
    double wall_s = 0;
};

// Throws InputError if the program cannot start or never uses CUDA.
ProgramTimes time_program(const UsersProgram& program, const TimingOptions& options);

}  // namespace warptune::capture
