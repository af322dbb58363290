// What a test's jobs share: the device, the compilers, a folder, and the counts of what was run.
// These variables of the environment choose what runs:
//
//   WARPTUNE_DIFFERENTIAL_SEED      of the first random kernel, which the others count up from
//   WARPTUNE_DIFFERENTIAL_KERNELS   how many. With a failure's seed and 1, only its kernel runs
//   WARPTUNE_DIFFERENTIAL_EXPORTS   every Nth of their winners is exported too
//   WARPTUNE_DIFFERENTIAL_PROGRAMS  names from tests/cases/second_call, such as frames,codebook, to run with
//                                   every value of every knob. On a GPU, that is all of them by default
//   WARPTUNE_DIFFERENTIAL_TEAMS     if set, the test driver runs loops.cu with all the teams that a GPU does
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "tests/support/scratch.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/device/gpu.hpp"

namespace warptune::differential {

// Safe to share between threads.
class Harness {
public:
    // Throws NoGpu.
    Harness();

    const Gpu& gpu() const { return gpu_; }
    Compiler& compiler() { return compilers_; }
    // Makes it.
    std::filesystem::path folder(const std::string& name) const;

    // Runs the jobs on threads that have the device's context. An exception fails the test, as in `check`.
    void for_each(std::size_t count, const std::function<std::string(std::size_t)>& describe,
                  const std::function<void(std::size_t)>& job);

    // Runs `work` while no other is running, so that a fault is blamed on what caused it. If it throws, the
    // test fails and this gives false. After a fault, nothing more is run or blamed.
    bool check(const std::function<std::string()>& describe, const std::function<void()>& work);

    void count(const std::string& what);
    int counted(const std::string& what) const;
    // A call through the library or an export, by the route that it took.
    void count_call(const std::string& runner, const std::string& route);
    int calls(const std::string& runner) const;
    int calls(const std::string& runner, const std::string& route) const;
    void print_totals() const;

private:
    Gpu gpu_{0};
    CompilePool compilers_;
    testing::Scratch scratch_;

    std::mutex device_mutex_;
    std::atomic<bool> has_faulted_ = false;

    mutable std::mutex counts_mutex_;
    std::map<std::string, int> counts_;
    std::map<std::string, std::map<std::string, int>> calls_;  // by runner and route
};

// Skips where there is no GPU to run on.
class DifferentialTest : public ::testing::Test {
protected:
    void SetUp() override;

    std::optional<Harness> harness;
};

}  // namespace warptune::differential
