// The device's one line of work, run in order on a thread of its own, and the simulated clock.
#pragma once

#include <cuda.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <random>

#include "tests/driver/warp.hpp"

namespace warptune::sim {

// It must never be destroyed: a process may exit while a kernel still spins.
class Queue {
public:
    using Ticket = std::uint64_t;

    Queue();

    Ticket submit(std::function<void()> task);
    Ticket last_ticket();
    bool is_done(Ticket ticket);
    void wait_for(Ticket ticket);

    // Once a task has failed, the rest are skipped.
    CUresult error() const { return error_; }
    void fail(CUresult error) { error_ = error; }

    // These two are for tasks.
    void spend(const Work& work);
    std::uint64_t clock_ns() const { return clock_ns_; }

    std::uint64_t energy_mj() const { return energy_mj_; }

private:
    [[noreturn]] void serve();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> tasks_;
    Ticket submitted_ = 0;
    Ticket finished_ = 0;
    std::atomic<CUresult> error_ = CUDA_SUCCESS;

    std::uint64_t clock_ns_ = 0;
    std::atomic<std::uint64_t> energy_mj_ = 0;
    std::mt19937 random_{1};
    std::normal_distribution<double> deviation_;
};

}  // namespace warptune::sim
