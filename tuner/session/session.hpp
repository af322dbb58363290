// One tuning run: the search, the finals, and storing both.
#pragma once

#include <functional>

#include "core/stopwatch.hpp"
#include "db/explanation.hpp"
#include "db/store.hpp"
#include "tuner/session/budget.hpp"
#include "tuner/session/pipeline.hpp"
#include "tuner/session/scheduler.hpp"

namespace warptune {

struct Progress {
    std::size_t tried = 0;
    std::size_t failed = 0;
    double fraction = 0;  // of the budget or of the space, whichever is further along
    double elapsed_s = 0;
    double original_us = 0;
    std::optional<double> best_us;
    std::optional<double> best_relaid_us;
};

struct SessionOptions {
    Budget budget = default_budget;
    std::string strategy;
    std::uint64_t seed = 0;
    bool fresh = false;              // reuses no stored measurement
    std::optional<CacheMode> cache;  // else as the problem says
    std::optional<double> timeout_s;
    std::optional<std::uint64_t> max_memory_bytes;
    Objective objective = Objective::time;
    std::optional<bool> measure_energy;  // else if the run is long anyway

    Stopwatch since_start;
    std::function<bool()> stop_requested;  // ends the search; the finals still run
    std::function<void(const Progress&)> on_progress;
};

// `stored`: there was no search, and the result is an earlier one.
enum class Ending { exhausted, budget, converged, interrupted, stored };

struct SearchResult {
    // In the order that they finished, those from earlier runs first. Only a failure's measurement has its
    // `config`, since the values by name would be most of a long run's memory.
    std::vector<Tried> tried;
    std::size_t reused = 0;
    std::size_t screened = 0;  // further variants, which ran on part of the launch only
    Space::Size space;
    Ending ending = Ending::exhausted;
    double search_s = 0;
    double measuring_s = 0;  // the part of it in which the GPU worker was busy
    std::map<std::string, GpuShare> gpus;
};

struct RunResult {
    RunInfo run;
    std::vector<Knob> knobs;          // what the search's configurations index
    std::vector<std::string> notes;   // what was left out of the space, and why
    bool states_moved_bytes = false;  // else the winners' figure takes all of each buffer to move
    Baseline baseline;
    SearchResult search;
    Winner best;
    std::optional<Winner> best_relaid;
    std::optional<Winner> best_energy;
    std::string why_no_energy;  // empty if `best` has its energy, or if that was not wanted
    double energy_s = 0;        // the part of `elapsed_s` that went into it
    std::optional<Explanation> explanation;
    double elapsed_s = 0;
    std::vector<std::string> warnings;
};

// The GPUs of one kind that share a search.
struct GpuGroup {
    std::vector<SessionGpu> gpus;  // this process's; the first has the tools' bench
    std::vector<Evaluator*> remote;
};

BenchSetup describe_setup(const Tools& tools, const SessionOptions& options);

// The finals are on the first of the GPUs that is not lost.
RunResult run_session(const Tools& tools, GpuGroup group, Store& store, const SessionOptions& options);

}  // namespace warptune
