// Times work by an event before it and one after. That needs no CUPTI, and reads a few microseconds too long.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "core/driver_types.hpp"

namespace warptune::record {

// Not safe to share between threads.
class EventClock {
public:
    using Listener = std::function<void(std::uint64_t time_ns)>;

    // Returns what `queue` returns, which it calls whatever else fails. A later call tells the listener.
    int time(cu::Stream stream, const std::function<int()>& queue, Listener listener);

    // Tells of what has finished.
    void collect();
    // Waits for all, and gives the events back, which must be done while their contexts last.
    void drain();

private:
    struct Interval {
        cu::Event start = nullptr;
        cu::Event end = nullptr;
        Listener listener;
    };
    struct InContext {
        std::vector<cu::Event> spare;
        std::map<cu::Stream, std::deque<Interval>> open;

        cu::Event mark(cu::Stream stream);
        void collect(std::deque<Interval>& intervals, bool waits);
    };

    void collect_all(bool waits);

    std::map<cu::Context, InContext> contexts_;
};

}  // namespace warptune::record
