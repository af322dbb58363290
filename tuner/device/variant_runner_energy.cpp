// Launches each variant over and over while a meter watches, for its energy a launch.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <future>
#include <thread>
#include <utility>

#include "tuner/device/meter.hpp"
#include "tuner/device/variant_runner.hpp"

namespace warptune {
namespace {

// Enough is queued that the device never waits for the host, and so little that the host never blocks.
constexpr std::size_t queued_batches = 3;
constexpr double least_batch_s = 0.004;
constexpr int most_batch_turns = 128;
constexpr double steady_share = 0.03;
constexpr double longest_lag_s = 1;

// Keeps the device at the same work, and knows how many turns of it were done at any moment.
class SteadyLoad {
public:
    SteadyLoad(const Gpu& gpu, std::function<void()> queue_turn, double timeout_s)
        : gpu_(gpu), queue_turn_(std::move(queue_turn)), timeout_s_(timeout_s) {}

    // Over two spans in a row that agree, since how long a meter lags is not documented.
    double joules_a_turn(Meter& meter, const MeterPlan& plan) {
        finish_batch();
        // A slow kernel's power may vary within a launch.
        const double span_s = std::max(plan.span_s, done_.front().at_s);
        Mark first = mark(meter, plan.settle_s);
        Mark middle = mark(meter, span_s);
        Mark last = mark(meter, span_s);
        for (const Stopwatch sliding;
             sliding.elapsed_s() < longest_lag_s &&
             std::abs(between(first, middle) / between(middle, last) - 1) > steady_share;) {
            first = std::exchange(middle, last);
            last = mark(meter, span_s);
        }
        while (!queued_.empty()) await_oldest();
        return between(first, last);
    }

private:
    struct Mark {
        double joules = 0;
        double turns = 0;
    };

    static double between(const Mark& from, const Mark& to) {
        return (to.joules - from.joules) / (to.turns - from.turns);
    }

    // A reading may take milliseconds, so another thread makes it.
    Mark mark(Meter& meter, double least_s) {
        std::future<MeterReading> pending =
            std::async(std::launch::async, [&] { return meter.read_after(clock_, least_s); });
        while (pending.wait_for(std::chrono::seconds(0)) != std::future_status::ready) finish_batch();
        const MeterReading reading = pending.get();
        while (done_.back().at_s < reading.at_s) finish_batch();
        return {reading.joules, turns_at(reading.at_s)};
    }

    struct Batch {
        Event end;
        int turns = 0;
    };

    struct Done {
        double at_s = 0;
        double turns = 0;  // in all
    };

    void finish_batch() {
        while (queued_.size() < queued_batches) {
            Batch& batch = queued_.emplace_back(Batch{.turns = batch_turns_});
            for (int turn = 0; turn < batch.turns; turn++) queue_turn_();
            cuda().create_event(batch.end.receiver(), unsigned{CU_EVENT_DISABLE_TIMING});
            cuda().record_event(batch.end.get(), gpu_.stream());
        }
        await_oldest();
        const double turn_s = done_.back().at_s / done_.back().turns;
        batch_turns_ =
            static_cast<int>(std::clamp<double>(std::ceil(least_batch_s / turn_s), 1, most_batch_turns));
    }

    // It sleeps, since a Jetson's rails feed the processor too.
    void await_oldest() {
        const Batch& batch = queued_.front();
        for (const Stopwatch waiting;; std::this_thread::sleep_for(std::chrono::microseconds(200))) {
            const int result = cuda().query_event.unchecked(batch.end.get());
            if (result == CUDA_SUCCESS) break;
            if (result != CUDA_ERROR_NOT_READY) throw CudaError(result, "the launch");
            if (waiting.elapsed_s() < timeout_s_ + 1) continue;
            is_context_abandoned = true;
            throw Hang(timeout_s_);
        }
        done_.push_back({clock_.elapsed_s(), (done_.empty() ? 0 : done_.back().turns) + batch.turns});
        queued_.pop_front();
    }

    // For a moment between the first batch's end and the last one's.
    double turns_at(double at_s) const {
        const auto after =
            std::ranges::lower_bound(done_.begin() + 1, done_.end() - 1, at_s, {}, &Done::at_s);
        const Done& before = after[-1];
        return std::lerp(before.turns, after->turns, (at_s - before.at_s) / (after->at_s - before.at_s));
    }

    const Gpu& gpu_;
    std::function<void()> queue_turn_;
    double timeout_s_;
    Stopwatch clock_;
    int batch_turns_ = 1;
    std::deque<Batch> queued_;
    std::vector<Done> done_;
};

// Whether a launch has anything put back before it, or fetched after it.
bool copies_between_launches(const Workspace& workspace) {
    const auto is_copied = [](const DeviceBuffer& buffer) {
        const Buffer& spec = buffer.spec;
        return (buffer.written() && (spec.has_contents() || spec.keeps_initialiser)) ||
               (spec.place == Buffer::Place::symbol && !spec.read_only);
    };
    return std::ranges::any_of(workspace.buffers(), is_copied) ||
           std::ranges::count(workspace.call().textures, TextureObject::Kind::surface, &TextureObject::kind) >
               0;
}

void require_right(std::size_t row, const Judgement& verdict) {
    if (verdict.status != Status::ok)
        throw UnsteadyVariant(row, "a kernel went wrong when launched over and over: " + verdict.detail);
}

}  // namespace

Samples VariantRunner::meter(const std::vector<Runnable>& variants, const MeterPlan& plan) {
    const std::unique_ptr<Meter> board = open_meter(gpu_.info());
    const bool is_cold = setup_.cache == CacheMode::cold;
    // The last load is then all that comes between launches, alone, so that it can be taken off.
    const std::size_t loads = variants.size() + (is_cold || copies_between_launches(*workspace_) ? 1 : 0);
    const bool was_spoiled = std::exchange(spoiled_, true);
    workspace_->use_layouts({});
    Samples joules(loads);
    for (std::size_t turn = 0; turn < plan.rounds * loads; turn++) {
        // Each round starts one further on, since the chip draws more as it warms up.
        const std::size_t row = (turn + turn / loads) % loads;
        const bool launches = row < variants.size();
        const Runnable& variant = variants[launches ? row : 0];
        const auto module = load(*variant.module);
        Launchable kernel(gpu_, *module, variant.route, *workspace_);
        if (kernel.over_limit) throw std::runtime_error(*kernel.over_limit);
        double time_us = 0;
        if (launches) require_right(row, verify(kernel, variant, time_us));
        const Timed steps = kernel.timed([this] { workspace_->reset_inputs(); });
        const auto queue_turn = [&] {
            steps.before();
            if (is_cold) harness_.flush_l2();
            if (launches) steps.launch();
            steps.after();
        };
        joules[row].push_back(SteadyLoad(gpu_, queue_turn, timer_.timeout_s).joules_a_turn(*board, plan));
        if (!launches) continue;
        require_right(row, judge_latest(kernel, variant));
        require_right(row, verifier_->check_inputs());
    }
    spoiled_ = was_spoiled;
    for (std::size_t k = 0; k < variants.size() && loads > variants.size(); k++)
        std::ranges::transform(joules[k], joules.back(), joules[k].begin(), std::minus());
    joules.resize(variants.size());
    return joules;
}

}  // namespace warptune
