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

    // A longer gap between two calls is the program's own work. After a launch it may also be a wait that is
    // not seen, so this much of it counts, lest a winner seem to lose by shortening it.
    static constexpr std::chrono::microseconds longest_gap{100};

    void begin(Call call, Moment now) {
        if (open_calls_++ > 0) return;
        const bool is_late = now - latest_end_ > longest_gap;
        if (is_late && has_unawaited_launch_) total_ += longest_gap;
        if (is_late || (call == Call::wait && !has_unawaited_launch_)) since_ = now;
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
