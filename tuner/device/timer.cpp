#include "tuner/device/timer.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/stopwatch.hpp"

namespace warptune {
namespace {

// Few enough that the driver's queue never fills while the gate is shut.
constexpr std::size_t launches_per_gate = 8;
constexpr std::size_t copies_per_gate = 256;

// Spins at first, since most kernels end sooner than a sleeping thread wakes.
bool wait_for(CUevent event, double deadline_s) {
    for (const Stopwatch watch;;) {
        const int result = cuda().query_event.unchecked(event);
        if (result == CUDA_SUCCESS) return true;
        if (result != CUDA_ERROR_NOT_READY) throw CudaError(result, "the launch");
        if (watch.elapsed_s() > deadline_s) return false;
        if (watch.elapsed_s() > 0.005) std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
}

}  // namespace

Timer::Timer(const Harness& harness) : harness_(harness), events_(launches_per_gate) {
    for (Pair& pair : events_) {
        cuda().create_event(pair.start.receiver(), 0u);
        cuda().create_event(pair.end.receiver(), 0u);
    }
    cuda().allocate_host(released_.receiver(), sizeof(unsigned), unsigned{CU_MEMHOSTALLOC_DEVICEMAP});
    *static_cast<unsigned*>(released_.get()) = 0;
    cuda().host_address(&released_address_, released_.get(), 0u);
}

void Timer::queue(const Timed& timed, const Pair& events) const {
    if (timed.before) timed.before();
    cuda().record_event(events.start.get(), harness_.gpu().stream());
    timed.launch();
    cuda().record_event(events.end.get(), harness_.gpu().stream());
    if (timed.after) timed.after();
}

double Timer::finish(const Pair& events) const {
    // What comes before the start may hold an untimed launch of the same kernel.
    if (!wait_for(events.start.get(), timeout_s + 30) || !wait_for(events.end.get(), timeout_s)) {
        is_context_abandoned = true;
        throw Hang(timeout_s);
    }
    float milliseconds = 0;
    cuda().elapsed_ms(&milliseconds, events.start.get(), events.end.get());
    return 1000.0 * milliseconds;
}

double Timer::run_once(const Timed& launch) {
    queue(launch, events_.front());
    return finish(events_.front());
}

std::size_t Timer::batch_size() const {
    return std::clamp<std::size_t>(copies_per_gate / (copies_per_launch + 1), 1, launches_per_gate);
}

std::vector<double> Timer::sample(std::span<const Timed> launches) {
    const auto open_gate = [this](void* flag) {
        std::atomic_ref(*static_cast<unsigned*>(flag)).store(ticket_);
    };
    std::vector<double> times_us;
    while (times_us.size() < launches.size()) {
        const auto batch = launches.subspan(times_us.size())
                               .first(std::min(batch_size(), launches.size() - times_us.size()));
        {
            const std::unique_ptr<void, decltype(open_gate)> gate(released_.get(), open_gate);
            harness_.queue_gate(released_address_, ++ticket_);
            for (std::size_t k = 0; k < batch.size(); k++) queue(batch[k], events_[k]);
        }
        for (std::size_t k = 0; k < batch.size(); k++) times_us.push_back(finish(events_[k]));
    }
    return times_us;
}

double measure_copy_gb_per_s(const Gpu& gpu, Timer& timer, std::uint64_t room_bytes) {
    // Far larger than L2, and long enough to dwarf the launch.
    const std::uint64_t size_bytes =
        std::min(std::max(20 * gpu.info().device.l2_bytes, gpu.info().device.memory_bytes / 128),
                 std::min(room_bytes, gpu.free_bytes()) / 3) /
            4096 * 4096 +
        4096;
    const DeviceMemory from = allocate(size_bytes);
    const DeviceMemory to = allocate(size_bytes);
    const Timed copy{.launch = [&] { cuda().queue_copy(to.get(), from.get(), size_bytes, gpu.stream()); }};
    timer.run_once(copy);
    const std::vector<double> times_us = timer.sample(std::vector(7, copy));
    return 2 * static_cast<double>(size_bytes) / median(times_us).value / 1000;
}

}  // namespace warptune
