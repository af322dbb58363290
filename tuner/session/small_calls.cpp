#include "tuner/session/small_calls.hpp"

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/session/other_calls.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

constexpr double slower_ratio = 1.01;
constexpr double step_us = 1500;  // of the original's samples, for one call
// A slow kernel gets only some of the steps.
constexpr double descent_us = 200e3;

class Descender {
public:
    Descender(const Tools& tools, const Runnable& original, double original_us, const Descent& descent,
              const std::vector<TimedRoute>& routes)
        : bench_(tools.bench),
          original_(original),
          tuned_us_(original_us),
          latest_us_(original_us),
          descent_(descent) {
        for (const TimedRoute& route : routes)
            runners_.push_back({route, descent.measure.evaluate_int(tools.generator.tuned_scope())});
    }

    void run() {
        const std::vector<Call>& calls = descent_.calls;
        // Each call has half the work of the one before, and a slow kernel cannot afford the first.
        std::size_t k = 0;
        for (double time_us = tuned_us_ / 2;
             descent_.is_of_launch && time_us > slow_kernel_us && k + 1 < calls.size(); time_us /= 2)
            k++;
        while (k < calls.size() && step(calls[k])) {
            const double left_us = descent_us - spent_us_;
            if (left_us <= 0 && !descent_.is_of_launch) return;
            // Once the time is spent, each step is as long as all before it.
            k += left_us > 0 ? 1 : std::min(k + 1, std::max<std::size_t>(calls.size() - 1 - k, 1));
        }
    }

private:
    struct Runner {
        TimedRoute timed;
        std::int64_t kept_up_at = 0;
        bool is_out = false;
    };

    // Whether to go on.
    bool step(const Call& call) {
        std::vector<Runner*> served;
        std::vector<Runnable> runnables{original_};
        for (Runner& runner : runners_) {
            if (runner.is_out || !serves(runner.timed.runnable->route, call)) continue;
            served.push_back(&runner);
            runnables.push_back(*runner.timed.runnable);
        }
        if (served.empty()) return true;
        const int count = static_cast<int>(std::clamp(step_us / latest_us_, 3.0, 11.0));
        const std::optional<Samples> samples = bench_.time_smaller(call, runnables, count);
        const double before_us =
            std::exchange(latest_us_, samples ? median(samples->front()).value : HUGE_VAL);
        spent_us_ += latest_us_ * count * static_cast<double>(runnables.size());
        // Fewer blocks that each do more, as in a grid-stride loop, are no smaller call.
        const bool is_known = latest_us_ < 4 * tuned_us_;
        for (std::size_t k = 0; k < served.size(); k++) {
            Runner& runner = *served[k];
            runner.is_out = !is_known || median((*samples)[k + 1]).value > slower_ratio * latest_us_;
            if (runner.is_out)
                assume(*runner.timed.route, Expression::parse("measure >= least")
                                                .replace({{"measure", descent_.measure},
                                                          {"least", Expression(runner.kept_up_at)}}));
            else
                runner.kept_up_at = descent_.measure.evaluate_int(launcher_scope(call, call.sizes));
        }
        return is_known && (descent_.is_of_launch || latest_us_ < 0.97 * before_us);
    }

    Bench& bench_;
    const Runnable& original_;
    const double tuned_us_;
    double latest_us_;
    double spent_us_ = 0;
    const Descent& descent_;
    std::vector<Runner> runners_;
};

}  // namespace

void assume_large_enough(const Tools& tools, const Runnable& original, double original_us,
                         const std::vector<TimedRoute>& routes) {
    if (routes.empty() || tools.bench.info().device.replayed) return;
    for (const Descent& descent : descents(tools.generator))
        if (descent.is_of_launch || original_us < descent_us / 10)
            Descender(tools, original, original_us, descent, routes).run();
}

}  // namespace warptune
