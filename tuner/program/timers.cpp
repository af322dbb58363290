#include "tuner/program/timers.hpp"

#include <algorithm>
#include <numeric>

namespace warptune::program {
namespace {

// A label that comes more often is taken for that of a loop, whose times add up.
constexpr std::size_t most_kept_apart = 4;

// Some of the times that one label has in a run.
struct Stretch {
    const PrintedTime& printed;
    std::size_t first = 0;
    std::size_t count = 0;

    // Empty unless every run has the label as often.
    std::vector<double> sums_us(std::span<const PrintedTimes> runs) const {
        std::vector<double> sums;
        for (const PrintedTimes& run : runs) {
            const auto same = std::ranges::find(run, printed.key, &PrintedTime::key);
            if (same == run.end() || same->times_us.size() != printed.times_us.size()) return {};
            const auto times_us = std::span(same->times_us).subspan(first, count);
            sums.push_back(std::accumulate(times_us.begin(), times_us.end(), 0.0));
        }
        return sums;
    }

    std::string label() const {
        const std::string& own = printed.labels[first];
        const auto alike = static_cast<std::size_t>(std::ranges::count(printed.labels, own));
        if (alike == count) return own;
        return count == 1 ? own + " #" + std::to_string(first + 1) : printed.key;
    }
};

}  // namespace

std::vector<Timer> timers_of(std::span<const PrintedTimes> original, std::span<const PrintedTimes> tuned) {
    std::vector<Timer> timers;
    if (original.empty()) return timers;
    for (const PrintedTime& printed : original.front()) {
        const std::size_t all = printed.times_us.size();
        for (Stretch one{printed, 0, all > most_kept_apart ? all : 1}; one.first < all;
             one.first += one.count) {
            const std::vector<double> before = one.sums_us(original), after = one.sums_us(tuned);
            const Comparison times{median(before).value, median(after).value};
            const auto is_same = [&](double time_us) { return time_us == times.original_us; };
            const bool is_fixed = std::ranges::all_of(before, is_same) && std::ranges::all_of(after, is_same);
            if (times.original_us > 0 && times.tuned_us > 0 && !is_fixed)
                timers.push_back({one.label(), one.count, times, speedup(before, after)});
        }
    }
    return timers;
}

}  // namespace warptune::program
