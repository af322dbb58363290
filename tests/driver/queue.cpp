#include "tests/driver/queue.hpp"

#include <algorithm>
#include <thread>

#include "tests/driver/settings.hpp"

namespace warptune::sim {

Queue::Queue() {
    std::thread([this] { serve(); }).detach();
}

Queue::Ticket Queue::submit(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    changed_.notify_all();
    return ++submitted_;
}

Queue::Ticket Queue::last_ticket() {
    const std::lock_guard lock(mutex_);
    return submitted_;
}

bool Queue::is_done(Ticket ticket) {
    // A caller that polls would otherwise take a core from the work that it waits for.
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::milliseconds(2), [&] { return finished_ >= ticket; });
}

void Queue::wait_for(Ticket ticket) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_ >= ticket; });
}

void Queue::spend(const Work& work) {
    constexpr std::uint64_t launch_ns = 2000;
    constexpr std::uint64_t step_ns = 1;
    constexpr std::uint64_t sector_ns = 4;
    const auto time_ns = static_cast<double>(launch_ns + work.steps * step_ns + work.sectors * sector_ns);
    // A sector costs far more energy than time, so the fastest need not take the least.
    energy_mj_ += 100 + work.steps / 16 + 8 * work.sectors;
    clock_ns_ +=
        std::llround(time_ns * slowness() * std::max(0.1, 1 + settings().noise * deviation_(random_)));
}

void Queue::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return !tasks_.empty(); });
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        try {
            if (error_ == CUDA_SUCCESS) task();
        } catch (const Failure& failure) {
            error_ = failure.code;
        }
        lock.lock();
        finished_++;
        changed_.notify_all();
    }
}

}  // namespace warptune::sim
