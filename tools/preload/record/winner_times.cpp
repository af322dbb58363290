#include "tools/preload/record/winner_times.hpp"

#include <utility>

#include "core/lasting_symbol.hpp"

namespace warptune::record {

void WinnerTimes::Claims::add(const Claim& claim) {
    if (claim.is_winners || !latest.is_winners) latest = claim;
    if (!waiting.empty() && waiting.back().owner == claim.owner &&
        waiting.back().is_winners == claim.is_winners)
        waiting.back().launches++;
    else
        waiting.push_back(claim);
}

void WinnerTimes::Claims::take_back(const Owner& owner) {
    if (!waiting.empty() && waiting.back().owner == &owner && !waiting.back().is_winners &&
        --waiting.back().launches == 0)
        waiting.pop_back();
}

// Where one kernel alone has the symbol, the order says nothing more: a graph's nodes are announced once.
WinnerTimes::Claim WinnerTimes::Claims::next() {
    if (waiting.empty()) return latest;
    const Claim first = waiting.front();
    if (--waiting.front().launches == 0) waiting.pop_front();
    return first.owner == latest.owner ? latest : first;
}

WinnerTimes::Owner& WinnerTimes::owner_of(const hooks::Kernel& kernel) {
    if (const auto known = by_kernel_.find(&kernel); known != by_kernel_.end()) return *known->second;
    Owner& owner = owners_[{kernel.symbol, kernel.code()}];
    owner.summary.symbol = kernel.symbol;
    owner.summary.code = kernel.code();
    return *(by_kernel_[&kernel] = &owner);
}

void WinnerTimes::add_launch(const hooks::Kernel& kernel) {
    Owner& owner = owner_of(kernel);
    owner.summary.launches++;
    owner.is_being_replaced = false;
    by_symbol_[kernel.loaded_symbol].add({&owner, false});
}

void WinnerTimes::add_winners_work(const hooks::Kernel& original, const GpuWork& work) {
    Owner& owner = owner_of(original);
    if (!std::exchange(owner.is_being_replaced, true)) {
        owner.summary.replaced_launches++;
        owner.summary.routed_launches++;
        by_symbol_[original.loaded_symbol].take_back(owner);
    }
    if (work.kind == GpuWork::Kind::kernel) {
        owner.winner_kernels++;
        by_symbol_[work.symbol].add({&owner, true});
    } else {
        owner.sets_and_copies[work]++;
    }
}

void WinnerTimes::add_time(const GpuWork& work, std::uint64_t start_ns, std::uint64_t time_ns) {
    // An H100 takes 0.8 to 0.9 us between queued launches. Beyond that it waits for the host, which timing
    // slows.
    constexpr std::uint64_t longest_pause_ns = 1000;
    if (latest_end_ns_ != 0 && start_ns > latest_end_ns_)
        pauses_ns_ += std::min(start_ns - latest_end_ns_, longest_pause_ns);
    latest_end_ns_ = std::max(latest_end_ns_, start_ns + time_ns);
    if (work.kind != GpuWork::Kind::kernel) return sets_and_copies_[work].add({1, time_ns, time_ns, time_ns});
    Claim claim = by_symbol_[work.symbol].next();
    if (!claim.owner) {
        const std::string symbol = lasting_symbol(work.symbol);
        claim.owner = &owners_[{symbol, ""}];
        claim.owner->summary.symbol = symbol;
    }
    claim.owner->summary.total_ns += time_ns;
    (claim.is_winners ? claim.owner->winner_records : claim.owner->own_records)++;
}

void WinnerTimes::add_time(const hooks::Kernel& kernel, std::uint64_t time_ns) {
    owner_of(kernel).summary.total_ns += time_ns;
}

// A record of a set or a copy does not say who made it, so each of a winner's is charged the mean time of all
// of its size. Graphs repeat them as often as they repeat the winner's kernels.
std::vector<capture::TimedKernel> WinnerTimes::kernels() const {
    std::vector<capture::TimedKernel> kernels;
    for (const auto& [identity, owner] : owners_) {
        capture::TimedKernel& kernel = kernels.emplace_back(owner.summary);
        kernel.launches = std::max(kernel.launches, owner.own_records);
        kernel.replaced_launches = std::min(kernel.replaced_launches, kernel.launches - owner.own_records);
        if (owner.winner_records == 0) continue;
        kernel.replaced_launches = std::min(kernel.launches - owner.own_records, owner.winner_records);
        const double repeats =
            static_cast<double>(owner.winner_records) / static_cast<double>(owner.winner_kernels);
        for (const auto& [work, count] : owner.sets_and_copies)
            if (const auto all = sets_and_copies_.find(work); all != sets_and_copies_.end())
                kernel.total_ns += static_cast<std::uint64_t>(repeats * static_cast<double>(count) *
                                                              static_cast<double>(all->second.total_ns) /
                                                              static_cast<double>(all->second.launches));
    }
    return kernels;
}

}  // namespace warptune::record
