// The library that the driver loads into a program, to time its kernels and to take one launch.
#pragma once

#include <filesystem>
#include <mutex>

#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

struct Injection {
    const char* part = "";  // of the name of its report's file
    std::filesystem::path folder;
    std::mutex mutex;  // of the report
    Report report;

    // Whole or not at all, since the program may be killed at any moment.
    void save_report() const noexcept;

    // No exception may reach the driver. The first failure is the one that is reported.
    template <class Work>
    void attempt(Work work) noexcept {
        try {
            work();
        } catch (const std::exception& error) {
            if (report.failure.empty()) report.failure = error.what();
            save_report();
        }
    }
};

// Never destroyed: callbacks can come while the program exits.
Injection& injection();
// Apart, since the other is locked while a launch is taken, and CUPTI hands times over on any thread.
Injection& timing();

void start_timing_kernels();
void start_waiting_for_launch(Request request);

}  // namespace warptune::capture
