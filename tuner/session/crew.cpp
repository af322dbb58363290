#include "tuner/session/crew.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace warptune {
namespace {

constexpr std::size_t largest_batch = 8;

// Batching saves NVRTC's start-up, and makes every result later. That matters most for the first results,
// which the strategies are waiting for, and where a compile is slow anyway.
std::size_t batch_limit(const Pace& pace, std::size_t measured) {
    constexpr double longest_batch_s = 1.2;
    const auto affordable = static_cast<std::size_t>(longest_batch_s / pace.compile_s);
    return std::clamp<std::size_t>(std::min(affordable, 3 + measured / 8), 1, largest_batch);
}

}  // namespace

Crew::Crew(const std::vector<Station*>& stations, std::optional<std::size_t> most_configs)
    : most_configs_(most_configs) {
    members_.reserve(stations.size());
    for (Station* station : stations) members_.push_back({station});
}

// Enough on the way that no GPU waits for a compile, and no more: a strategy chooses better the more of its
// earlier choices it has heard back on.
std::size_t Crew::window(const Pace& pace) const {
    const std::size_t batch = batch_limit(pace, delivered_);
    auto wanted = static_cast<std::size_t>(2 * static_cast<double>(pace.gpus * batch) * pace.compile_s /
                                           pace.measure_s);
    if (most_configs_) wanted = std::min(wanted, *most_configs_ / 4 / members_.size());
    return std::max({std::min(wanted, (pace.compilers * batch * 3 + 1) / 2),
                     std::min<std::size_t>(pace.compilers, 4), 2 * pace.gpus});
}

// Whether it had room for a batch, and there was one.
bool Crew::feed(Member& member, const Source& source) {
    const Pace pace = member.station->pace();
    if (pace.gpus == 0) return false;
    const std::size_t most = window(pace);
    // Even a single compiler needs two batches: one to compile while the other is measured.
    const std::size_t batches = std::max<std::size_t>(pace.compilers, 2);
    const std::size_t size = std::min((most + batches - 1) / batches, batch_limit(pace, delivered_));
    if (member.outstanding.size() + size > most) return false;

    std::vector<Config> batch;
    for (; !orphans_.empty() && batch.size() < size; orphans_.pop_front()) batch.push_back(orphans_.front());
    if (batch.empty()) batch = source(size);
    if (batch.empty()) return false;
    std::ranges::copy(batch, std::back_inserter(member.outstanding));
    member.station->submit(std::move(batch));
    return true;
}

// A batch at a time, so that a small space is shared out too.
void Crew::top_up(const Source& source) {
    for (bool fed = true; std::exchange(fed, false);)
        for (Member& member : members_) fed = feed(member, source) || fed;
}

void Crew::hear(Member& member, News news, std::vector<Delivery>& deliveries) {
    member.stopped = news.last;
    for (Delivery& delivery : news.deliveries) {
        // One that is not outstanding has gone to another station, since this one lost its GPU.
        if (std::erase(member.outstanding, delivery.tried.config) == 0) continue;
        if (!delivery.gpu.empty()) {
            GpuShare& share = shares_[delivery.gpu];
            share.measured++;
            share.original_us = delivery.original_us;
        }
        delivered_++;
        deliveries.push_back(std::move(delivery));
    }
    for (const Loss& loss : news.losses) shares_[loss.gpu].why_lost = loss.cause;
    if (news.losses.empty() || member.station->pace().gpus > 0) return;
    if (&member == &members_.front())
        fatal_loss_ = fmt::format("{} was lost, which leaves no GPU for the finals: {}",
                                  news.losses.back().gpu, news.losses.back().cause);
    std::ranges::copy(std::exchange(member.outstanding, {}), std::back_inserter(orphans_));
}

std::vector<Delivery> Crew::collect() {
    // Only now, so that what came with the loss has been stored.
    if (fatal_loss_) throw std::runtime_error(*fatal_loss_);
    std::vector<Delivery> deliveries;
    auto wait = members_.size() == 1 ? std::chrono::milliseconds(50) : glance;
    for (Member& member : members_)
        if (!member.stopped) hear(member, member.station->collect(std::exchange(wait, {})), deliveries);
    return deliveries;
}

// This process's station comes last, since it alone waits for the variants under way.
void Crew::stop() {
    std::for_each(members_.rbegin(), members_.rend(), [](const Member& member) { member.station->stop(); });
}

bool Crew::stopped() const {
    return !fatal_loss_ && std::ranges::all_of(members_, &Member::stopped);
}

double Crew::measuring_s() const {
    double total_s = 0;
    for (const Member& member : members_) total_s += member.station->pace().measuring_s;
    return total_s / static_cast<double>(std::max<std::size_t>(shares_.size(), 1));
}

}  // namespace warptune
