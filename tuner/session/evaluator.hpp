// Somewhere that configurations are compiled and measured: this process, or another rank of an MPI job.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "db/records.hpp"
#include "search/space.hpp"

namespace warptune {

struct Tried {
    Config config;
    Measurement measurement;
    bool reused = false;  // from an earlier run
};

// What an evaluator has to work with, and its recent averages.
struct Throughput {
    std::size_t compilers = 1;
    std::size_t gpus = 1;       // less those that it has lost
    bool slow_headers = false;  // a batch takes hardly longer to compile than one variant
    double compile_s = 0.1;     // for each variant of a batch
    double measure_s = 0.002;
    double measuring_s = 0;  // in all, on all its GPUs
};

struct Evaluation {
    Tried tried;
    std::string gpu;         // empty if the variant never reached one
    double original_us = 0;  // on that GPU
    bool is_guess =
        false;  // the variant was only screened: its time is no measurement, and it is not verified
};

struct LostGpu {
    std::string gpu;
    std::string cause;
};

struct Update {
    std::vector<Evaluation> evaluations;
    std::vector<LostGpu> lost_gpus;
    bool last = false;  // the evaluator has stopped, and has no more to give
};

// How long to wait for one source of updates while another may have some.
inline constexpr std::chrono::milliseconds poll_interval{5};

class Evaluator {
public:
    virtual ~Evaluator() = default;

    // Has these ready for when they are submitted, if it has time to spare.
    virtual void precompile(const std::vector<Config>& /*configs*/) {}
    virtual void submit(std::vector<Config> batch) = 0;
    // What has happened, waiting at most that long if nothing has. The evaluator's errors are thrown here.
    virtual Update collect(std::chrono::milliseconds wait) = 0;
    virtual Throughput throughput() const = 0;
    // Drops what has not reached a GPU. `collect` gives what had.
    virtual void stop() = 0;
};

}  // namespace warptune
