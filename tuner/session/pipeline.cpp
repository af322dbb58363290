#include "tuner/session/pipeline.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"

namespace warptune {
namespace {

// A timeout or a restart should not pass for the usual throughput.
void update_average(double& average, double latest, double weight) {
    average += weight * (std::min(latest, 8 * average) - average);
}

}  // namespace

std::vector<Candidate> make_candidates_apart(const Tools& tools, const std::vector<Config>& configs) {
    std::vector<Candidate> candidates(configs.size());
    for_each_in_parallel(configs.size(), tools.pool.size(), [&](std::size_t k) {
        candidates[k] = make_candidates(tools.generator, tools.builder, {configs[k]}).front();
    });
    return candidates;
}

void require_working(const SessionGpu& gpu, const Runnable& original) {
    const Measurement check = gpu.bench->measure(original, 0);
    if (check.status != Status::ok) throw std::runtime_error("the original now fails: " + check.detail);
}

template <class Work>
void Pipeline::start_thread(Work work) {
    threads_.emplace_back([this, work](const std::stop_token& stop) {
        try {
            work(stop);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            if (!error_) error_ = std::current_exception();
            finished_.notify_all();
        }
    });
}

Pipeline::Pipeline(const Tools& tools, std::size_t gpus)
    : tools_(tools),
      throughput_{.compilers = tools.pool.size(),
                  .gpus = gpus,
                  .slow_headers = has_slow_headers(tools.generator.original().source.unit)} {
    for (std::size_t k = 0; k < tools.pool.size(); k++)
        start_thread([this](const std::stop_token& stop) { compile_batches(stop); });
}

Pipeline::~Pipeline() {
    stop();
}

void Pipeline::start_measuring(SessionGpu& gpu, const BenchSetup& setup) {
    if (gpu.baseline) {
        const std::lock_guard lock(mutex_);
        throughput_.measure_s = std::max(throughput_.measure_s, 1e-6 * gpu.baseline->time_us.value);
    }
    start_thread([this, &gpu, &setup](const std::stop_token& stop) { measure_variants(gpu, setup, stop); });
}

// One batch for each compiler, so that none is kept from what is submitted for long. The builder keeps them.
void Pipeline::precompile(const std::vector<Config>& configs) {
    const std::lock_guard lock(mutex_);
    const std::size_t batches = std::min(throughput_.compilers, configs.size());
    for (std::size_t first = 0; first < batches; first++) {
        Batch& batch = to_compile_.emplace_back(Batch{{configs[first]}, false});
        if (first + batches < configs.size()) batch.configs.push_back(configs[first + batches]);
    }
    submitted_.notify_all();
}

void Pipeline::submit(std::vector<Config> batch) {
    const std::lock_guard lock(mutex_);
    to_compile_.push_back({std::move(batch)});
    submitted_.notify_one();
}

Update Pipeline::collect(std::chrono::milliseconds wait) {
    std::unique_lock lock(mutex_);
    if (!threads_.empty())
        finished_.wait_for(
            lock, wait, [&] { return !update_.evaluations.empty() || !update_.lost_gpus.empty() || error_; });
    // Results come first, so that they are stored before the error ends the run.
    if (update_.evaluations.empty() && error_) std::rethrow_exception(error_);
    update_.last = threads_.empty();
    return std::exchange(update_, {});
}

Throughput Pipeline::throughput() const {
    const std::lock_guard lock(mutex_);
    return throughput_;
}

void Pipeline::stop() {
    for (std::jthread& thread : threads_) thread.request_stop();
    tools_.pool.cancel();
    threads_.clear();
    tools_.pool.resume();
}

void Pipeline::compile_batches(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (submitted_.wait(lock, stop, [&] { return !to_compile_.empty(); }) && !stop.stop_requested()) {
        const auto [batch, is_submitted] = std::move(to_compile_.front());
        to_compile_.pop_front();
        lock.unlock();
        const Stopwatch watch;
        std::vector<Candidate> candidates;
        try {
            candidates = make_candidates(tools_.generator, tools_.builder, batch);
        } catch (const std::exception&) {
            if (!stop.stop_requested()) throw;
        }
        lock.lock();
        // A cancelled compile looks like a failed one, and is no verdict on the variant.
        if (stop.stop_requested()) return;
        if (!is_submitted) continue;

        update_average(throughput_.compile_s, watch.elapsed_s() / static_cast<double>(batch.size()), 0.15);
        for (std::size_t k = 0; k < batch.size(); k++) {
            Candidate& candidate = candidates[k];
            if (candidate.status == Status::ok)
                to_measure_.push_back({batch[k], std::move(candidate.runnable)});
            else
                update_.evaluations.push_back({{batch[k], candidate.failure()}});
        }
        compiled_.notify_all();
        finished_.notify_one();
    }
}

std::optional<Pipeline::Compiled> Pipeline::next_to_measure(const std::string& layout,
                                                            const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!compiled_.wait(lock, stop, [&] { return !to_measure_.empty(); }) || stop.stop_requested())
        return std::nullopt;
    // Changing layout means filling buffers again, so those that need no change go first.
    auto next = std::ranges::find_if(to_measure_,
                                     [&](const Compiled& job) { return job.runnable.layout_id() == layout; });
    if (next == to_measure_.end()) next = to_measure_.begin();
    Compiled job = std::move(*next);
    to_measure_.erase(next);
    return job;
}

void Pipeline::measure_variants(SessionGpu& gpu, const BenchSetup& setup, const std::stop_token& stop) {
    // Of drop-in and of re-laid variants, on this GPU in this run: another, or this one earlier, may have
    // been faster.
    std::array best_us{1e30, 1e30};
    std::string layout;
    std::optional<Compiled> job;
    try {
        if (!gpu.baseline) gpu.baseline = gpu.bench->prepare(setup);
        while ((job = next_to_measure(layout, stop))) {
            layout = job->runnable.layout_id();
            double& to_beat_us = best_us[!layout.empty()];
            const Stopwatch watch;
            const std::optional<double> guess_us = gpu.screening.guess_us(*gpu.bench, job->runnable);
            Measurement measurement = guess_us ? Measurement{.time_us = {*guess_us, *guess_us, *guess_us}}
                                               : gpu.bench->measure(job->runnable, to_beat_us);
            measurement.config = job->runnable.route.config;
            measurement.code_hash = job->runnable.code_hash;
            const Status status = measurement.status;
            if (status == Status::ok && !guess_us)
                to_beat_us = std::min(to_beat_us, measurement.time_us.value);
            if (gpu.one_of_several && (status == Status::fault || status == Status::timeout))
                require_working(gpu, setup.original);

            const std::lock_guard lock(mutex_);
            // Once a far faster variant is found, most of the next are like it.
            update_average(throughput_.measure_s, watch.elapsed_s(),
                           watch.elapsed_s() < throughput_.measure_s / 8 ? 0.4 : 0.1);
            throughput_.measuring_s += watch.elapsed_s();
            update_.evaluations.push_back({{job->config, std::move(measurement)},
                                           gpu.name,
                                           gpu.baseline->time_us.value,
                                           guess_us.has_value()});
            finished_.notify_one();
        }
    } catch (const std::runtime_error& error) {
        if (!gpu.one_of_several) throw;
        lose(gpu, error.what(), std::move(job));
    }
}

void Pipeline::lose(SessionGpu& gpu, std::string cause, std::optional<Compiled> unfinished) {
    const std::lock_guard lock(mutex_);
    gpu.baseline.reset();
    throughput_.gpus--;
    update_.lost_gpus.push_back({gpu.name, std::move(cause)});
    if (unfinished) to_measure_.push_front(std::move(*unfinished));
    compiled_.notify_all();
    finished_.notify_one();
}

}  // namespace warptune
