// How the engine tells its caller what it is doing, and how the caller stops it.
#pragma once

#include <string>
#include <vector>

#include "tuner/capture/capture.hpp"
#include "tuner/session/session.hpp"

namespace warptune {

// One problem on one kind of GPU.
struct RunStart {
    std::string problem;
    Device device;
    std::size_t gpus = 1;  // that share the search
    bool across_ranks = false;
};

// As it is, it ignores everything. All but on_gpu_busy are called on the thread that called the engine, and
// what they throw ends that call.
class Observer {
public:
    virtual ~Observer() = default;

    virtual void on_note(const std::string& /*text*/) {}
    virtual void on_warning(const std::string& /*text*/) {}
    // Another tuner holds the GPU, and the two take turns. It may come from any thread.
    virtual void on_gpu_busy() {}

    // Asked often during a search. One yes ends it: the finals still run and store their winners, and no
    // further run begins. Every call makes at least one run.
    virtual bool stop_requested() { return false; }
    // The problems are valid for a kind of GPU, and searching begins. Before the first, no result is at
    // stake.
    virtual void on_ready() {}
    virtual void on_run_start(const RunStart& /*start*/) {}
    virtual void on_progress(const Progress& /*progress*/) {}
    virtual void on_run_end(const RunResult& /*result*/) {}
    // In place of on_run_end, for a kernel of a program. The others go on.
    virtual void on_run_failed(const std::string& /*why*/) {}

    virtual void on_capture_note(const std::string& /*text*/) {}
    // Before and after each run of the user's program, whose output goes to standard error.
    virtual void on_program_running(bool /*running*/) {}
    // Whether the user cut the latest of those runs short. The program may well have ended in good order.
    virtual bool program_was_interrupted() { return false; }
    // Heaviest first, if the program had to be run to choose a kernel.
    virtual void on_kernels_timed(const std::vector<capture::ListedKernel>& /*kernels*/) {}
    // In `tune`, before the launch is tuned.
    virtual void on_captured(const capture::Capture& /*captured*/) {}
};

}  // namespace warptune
