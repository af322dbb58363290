#include "tools/preload/record/event_clock.hpp"

#include "core/driver.hpp"
#include "tools/preload/hooks/contexts.hpp"
#include "tools/preload/record/driver_calls.hpp"

namespace warptune::record {

// Null if that fails.
cu::Event EventClock::InContext::mark(cu::Stream stream) {
    cu::Event event = nullptr;
    if (!spare.empty()) {
        event = spare.back();
        spare.pop_back();
    } else if (cuda().create_event.unchecked(&event, 0) != cu::success) {
        return nullptr;
    }
    if (cuda().record_event.unchecked(event, stream) == cu::success) return event;
    spare.push_back(event);
    return nullptr;
}

void EventClock::InContext::collect(std::deque<Interval>& intervals, bool waits) {
    constexpr int not_ready = 600;
    for (; !intervals.empty(); intervals.pop_front()) {
        const Interval& first = intervals.front();
        if (waits)
            call::wait_for_event(first.end);
        else if (cuda().query_event.unchecked(first.end) == not_ready)
            return;
        float time_ms = 0;
        if (cuda().elapsed_ms.unchecked(&time_ms, first.start, first.end) == cu::success)
            first.listener(static_cast<std::uint64_t>(1e6 * std::max(time_ms, 0.0F)));
        spare.insert(spare.end(), {first.start, first.end});
    }
}

int EventClock::time(cu::Stream stream, const std::function<int()>& queue, Listener listener) {
    constexpr std::size_t collected_at_once = 64;
    InContext& context = contexts_[hooks::current_context()];
    std::deque<Interval>& intervals = context.open[stream];
    if (intervals.size() >= collected_at_once) context.collect(intervals, false);
    cu::Event start = context.mark(stream);
    const int result = queue();
    cu::Event end = start && result == cu::success ? context.mark(stream) : nullptr;
    if (end)
        intervals.push_back({start, end, std::move(listener)});
    else if (start)
        context.spare.push_back(start);
    return result;
}

void EventClock::collect_all(bool waits) {
    if (contexts_.empty()) return;
    cu::Context own = hooks::current_context();
    for (auto& [handle, context] : contexts_) {
        cuda().set_context.unchecked(handle);
        for (auto& [stream, intervals] : context.open) context.collect(intervals, waits);
        std::erase_if(context.open, [](const auto& entry) { return entry.second.empty(); });
    }
    cuda().set_context.unchecked(own);
}

void EventClock::collect() {
    collect_all(false);
}

void EventClock::drain() {
    collect_all(true);
    for (const auto& [handle, context] : contexts_)
        for (cu::Event event : context.spare) cuda().destroy_event.unchecked(event);
    contexts_.clear();
}

}  // namespace warptune::record
