// Adds up the time that a program spends launching kernels and waiting for them, in any of its threads.
#pragma once

#include <chrono>

namespace warptune::record {

// Not safe to share between threads.
class HostTime {
public:
    using Moment = std::chrono::steady_clock::time_point;
    // A load counts only on the way to a launch.
    enum class Call { load, launch, wait };

    // A longer gap between two calls is the program's own work. A shorter one is mostly the CUDA runtime's.
    static constexpr std::chrono::microseconds longest_gap{100};

    void begin(Call call, Moment now) {
        if (open_calls_++ > 0) return;
        if (now - latest_end_ > longest_gap || (call == Call::wait && !has_unawaited_launch_)) since_ = now;
    }

    void end(Call call, Moment now) {
        open_calls_--;
        latest_end_ = now;
        if (call == Call::load) return;
        has_unawaited_launch_ = call == Call::launch;
        has_launched_ = has_launched_ || has_unawaited_launch_;
        if (has_launched_) total_ += now - since_;
        since_ = now;
    }

    std::chrono::nanoseconds total() const { return total_; }

private:
    int open_calls_ = 0;
    bool has_launched_ = false;
    bool has_unawaited_launch_ = false;
    Moment latest_end_;
    Moment since_;  // what lies before it is counted, or never will be
    std::chrono::nanoseconds total_{0};
};

}  // namespace warptune::record
