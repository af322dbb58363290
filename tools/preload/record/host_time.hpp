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

    void begin(Call call, Moment now) {
        if (open_calls_++ > 0) return;
        const bool is_late = now - latest_end_ > longest_gap;
        if (is_late && has_unawaited_launch_) elsewhere_ += now - latest_end_;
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

    // 0 until the last launch has been waited for.
    std::chrono::nanoseconds total() const {
        return has_unawaited_launch_ ? std::chrono::nanoseconds(0) : total_;
    }
    // Between a launch and its wait: at the program's own work, or in a wait of another kind.
    std::chrono::nanoseconds elsewhere() const { return elsewhere_; }

private:
    // A longer gap between two calls is the program's own work. A shorter one is mostly the CUDA runtime's.
    static constexpr std::chrono::microseconds longest_gap{100};

    int open_calls_ = 0;
    bool has_launched_ = false;
    bool has_unawaited_launch_ = false;
    Moment latest_end_;
    Moment since_;  // what lies before it is counted, or never will be
    std::chrono::nanoseconds total_{0};
    std::chrono::nanoseconds elsewhere_{0};
};

}  // namespace warptune::record
