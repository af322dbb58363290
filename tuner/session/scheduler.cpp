#include "tuner/session/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace warptune {
namespace {

constexpr std::size_t largest_batch = 8;

// Batching saves NVRTC's start-up, and makes every result later. That matters most for the first results,
// which the strategies are waiting for, and where each variant's own code is slow to compile.
std::size_t batch_limit(const Throughput& throughput, std::size_t measured) {
    if (throughput.slow_headers) return largest_batch;
    constexpr double longest_batch_s = 1.2;
    const auto affordable = static_cast<std::size_t>(longest_batch_s / throughput.compile_s);
    return std::clamp<std::size_t>(std::min(affordable, 3 + measured / 8), 1, largest_batch);
}

}  // namespace

Scheduler::Scheduler(const std::vector<Evaluator*>& evaluators, std::optional<std::size_t> most_configs)
    : most_configs_(most_configs) {
    slots_.reserve(evaluators.size());
    for (Evaluator* evaluator : evaluators) slots_.push_back({evaluator});
}

// Enough on the way that no GPU waits for a compile, and no more: a strategy chooses better the more of its
// earlier choices it has heard back on.
std::size_t Scheduler::window(const Throughput& throughput) const {
    const std::size_t batch = batch_limit(throughput, evaluated_);
    auto wanted = static_cast<std::size_t>(2 * static_cast<double>(throughput.gpus * batch) *
                                           throughput.compile_s / throughput.measure_s);
    if (most_configs_) wanted = std::min(wanted, *most_configs_ / 4 / slots_.size());
    return std::max({std::min(wanted, (throughput.compilers * batch * 3 + 1) / 2),
                     std::min<std::size_t>(throughput.compilers, 4), 2 * throughput.gpus});
}

// Whether it had room for a batch, and there was one.
bool Scheduler::feed(Slot& slot, const Source& source) {
    const Throughput throughput = slot.evaluator->throughput();
    if (throughput.gpus == 0) return false;
    const std::size_t most = window(throughput);
    // Even a single compiler needs two batches: one to compile while the other is measured.
    const std::size_t batches = std::max<std::size_t>(throughput.compilers, 2);
    const std::size_t size = std::min((most + batches - 1) / batches, batch_limit(throughput, evaluated_));
    if (slot.outstanding.size() + size > most) return false;

    std::vector<Config> batch;
    for (; !reassigned_.empty() && batch.size() < size; reassigned_.pop_front())
        batch.push_back(reassigned_.front());
    if (batch.empty()) batch = source(size);
    if (batch.empty()) return false;
    std::ranges::copy(batch, std::back_inserter(slot.outstanding));
    slot.evaluator->submit(std::move(batch));
    return true;
}

// A batch at a time, so that a small space is shared out too.
void Scheduler::top_up(const Source& source) {
    for (bool fed = true; std::exchange(fed, false);)
        for (Slot& slot : slots_) fed = feed(slot, source) || fed;
}

void Scheduler::apply(Slot& slot, Update update, std::vector<Evaluation>& evaluations) {
    slot.stopped = update.last;
    for (Evaluation& evaluation : update.evaluations) {
        // One that is not outstanding has gone to another evaluator, since this one lost its GPU.
        if (std::erase(slot.outstanding, evaluation.tried.config) == 0) continue;
        if (!evaluation.gpu.empty()) {
            GpuShare& share = shares_[evaluation.gpu];
            share.measured++;
            share.original_us = evaluation.original_us;
        }
        evaluated_++;
        evaluations.push_back(std::move(evaluation));
    }
    for (const LostGpu& loss : update.lost_gpus) shares_[loss.gpu].why_lost = loss.cause;
    if (update.lost_gpus.empty() || slot.evaluator->throughput().gpus > 0) return;
    if (&slot == &slots_.front())
        fatal_loss_ = fmt::format("{} was lost, which leaves no GPU for the finals: {}",
                                  update.lost_gpus.back().gpu, update.lost_gpus.back().cause);
    std::ranges::copy(std::exchange(slot.outstanding, {}), std::back_inserter(reassigned_));
}

std::vector<Evaluation> Scheduler::collect() {
    // Only now, so that what came with the loss has been stored.
    if (fatal_loss_) throw std::runtime_error(*fatal_loss_);
    std::vector<Evaluation> evaluations;
    auto wait = slots_.size() == 1 ? std::chrono::milliseconds(50) : poll_interval;
    for (Slot& slot : slots_)
        if (!slot.stopped) apply(slot, slot.evaluator->collect(std::exchange(wait, {})), evaluations);
    return evaluations;
}

// This process's evaluator comes last, since it alone waits for the variants under way.
void Scheduler::stop() {
    std::for_each(slots_.rbegin(), slots_.rend(), [](const Slot& slot) { slot.evaluator->stop(); });
}

bool Scheduler::stopped() const {
    return !fatal_loss_ && std::ranges::all_of(slots_, &Slot::stopped);
}

double Scheduler::measuring_s() const {
    double total_s = 0;
    for (const Slot& slot : slots_) total_s += slot.evaluator->throughput().measuring_s;
    return total_s / static_cast<double>(std::max<std::size_t>(shares_.size(), 1));
}

}  // namespace warptune
