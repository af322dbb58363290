#include "tuner/explain/trace.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

#include "tuner/compile/assemble.hpp"

namespace warptune {
namespace {

// One lane's run of one stretch.
struct Visit {
    std::uint64_t heading = 0;  // the clock above the stretch's number, so that it sorts by time
    int lane = 0;
    const std::uint64_t* addresses = nullptr;
};

// Shared memory serves a word of each bank in one pass, and constant memory one address. Lanes that read or
// write one word share a pass, unless they update it atomically.
void count_conflicts(const Site& site, std::vector<std::uint32_t> addresses, Conflicts& conflicts) {
    constexpr std::uint32_t banks = 32, word_bytes = 4;
    if (site.memory == Site::Memory::shared)
        for (std::uint32_t& address : addresses) address /= word_bytes;
    std::ranges::sort(addresses);
    if (site.kind != AccessKind::atomic)
        addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
    std::size_t passes = addresses.size(), least_passes = 1;
    if (site.memory == Site::Memory::shared) {
        const std::uint32_t words = std::max(site.size_bytes / word_bytes, 1U);
        std::array<std::size_t, banks> in_bank{};
        for (const std::uint32_t first : addresses)
            for (std::uint32_t word = 0; word < words; word++) in_bank[(first + word) % banks]++;
        passes = std::ranges::max(in_bank);
        least_passes = (addresses.size() * words + banks - 1) / banks;
    }
    if (passes <= least_passes) return;
    conflicts.requests++;
    conflicts.least_passes += static_cast<double>(least_passes);
    conflicts.extra_passes += static_cast<double>(passes - least_passes);
    conflicts.heat[site.mark] += static_cast<double>(passes - least_passes);
}

class TraceReader {
public:
    TraceReader(const Instrumented& code, const Probed& probed)
        : code_(code),
          rest_(probed.log),
          trace_{.buffers = probed.buffers,
                 .residency = probed.residency,
                 .has_local_arrays = code.has_local_arrays,
                 .marks = code.marks,
                 .kept_share = probed.kept_share} {}

    Trace read() {
        while (!rest_.empty()) read_warp();
        if (trace_.warps == 0) throw std::runtime_error("no warp was sampled");
        trace_.of_warp.add(all_warps_, 1 / (trace_.warps * trace_.kept_share));
        trace_.of_thread.add(all_threads_, 1 / (trace_.threads * trace_.kept_share));
        for (const auto& [stretch, runs] : runs_)
            for (const auto& [mark, effort] : stretch->marked) trace_.marked[mark].add(effort, runs);
        return std::move(trace_);
    }

private:
    static std::span<const std::uint64_t> take(std::span<const std::uint64_t>& words, std::size_t count) {
        if (count > words.size()) throw std::runtime_error("its log is damaged");
        return std::exchange(words, words.subspan(count)).first(count);
    }

    const Stretch& stretch_of(std::uint64_t heading) const {
        return code_.stretches.at(heading & UINT32_MAX);
    }

    void read_warp() {
        std::vector<Visit> visits;
        int threads = 0;
        for (int lane = 0; lane < static_cast<int>(warp_lanes); lane++) {
            const std::size_t count = take(rest_, 1).front();
            if (count == 0) continue;
            threads++;
            for (auto words = take(rest_, count).subspan(1); !words.empty();) {
                const std::uint64_t heading = take(words, 1).front();
                visits.push_back({heading, lane, take(words, stretch_of(heading).sites.size()).data()});
            }
        }
        std::ranges::sort(visits, {},
                          [](const Visit& visit) { return std::pair(visit.heading, visit.lane); });
        for (auto first = visits.begin(); first != visits.end();) {
            const auto last = std::find_if(
                first, visits.end(), [&](const Visit& visit) { return visit.heading != first->heading; });
            add_run({std::exchange(first, last), last});
        }
        trace_.threads += threads;
        trace_.warps += threads > 0;
    }

    // The lanes that ran a stretch together.
    void add_run(std::span<const Visit> lanes) {
        const Stretch& stretch = stretch_of(lanes.front().heading);
        all_warps_.add(stretch.effort, 1);
        all_threads_.add(stretch.effort, static_cast<double>(lanes.size()));
        runs_[&stretch]++;
        for (std::size_t k = 0; k < stretch.sites.size(); k++)
            if (stretch.sites[k].memory == Site::Memory::global)
                add_requests(lanes, k, stretch.sites[k]);
            else
                add_passes(lanes, k, stretch.sites[k]);
    }

    void add_passes(std::span<const Visit> lanes, std::size_t word, const Site& site) {
        std::vector<std::uint32_t> addresses;
        for (const Visit& visit : lanes)
            if (visit.addresses[word] != no_address)
                addresses.push_back(static_cast<std::uint32_t>(visit.addresses[word] + site.offset_bytes));
        count_conflicts(site, std::move(addresses),
                        site.memory == Site::Memory::constant ? trace_.constants
                        : site.kind == AccessKind::atomic     ? trace_.shared_atomics
                                                              : trace_.banks);
    }

    void add_requests(std::span<const Visit> lanes, std::size_t word, const Site& site) {
        const Buffers::value_type* buffer = nullptr;
        std::map<const Buffers::value_type*, std::vector<LaneAccess>> by_buffer;
        bool is_local = false;
        for (const Visit& visit : lanes) {
            const std::uint64_t base = visit.addresses[word];
            if (base == local_address) {
                all_threads_.local_bytes += site.size_bytes;
                is_local = true;
            }
            if (base == no_address || base == local_address) continue;
            const std::uint64_t address = base + site.offset_bytes;
            if (!buffer || !holds(buffer->second, address)) buffer = buffer_at(address);
            by_buffer[buffer].push_back(
                {visit.lane, static_cast<std::int64_t>(address - (buffer ? buffer->second.address : 0))});
        }
        if (is_local) all_warps_.local_bytes += site.size_bytes;
        for (auto& [place, accesses] : by_buffer)
            trace_.requests[{place ? place->first : unnamed_memory, site.kind != AccessKind::load}].push_back(
                {static_cast<std::size_t>(trace_.warps), site.kind, site.size_bytes, std::move(accesses),
                 site.mark});
    }

    using Buffers = std::map<std::string, Placement>;

    static bool holds(const Placement& place, std::uint64_t address) {
        return address - place.address < place.size_bytes;
    }

    const Buffers::value_type* buffer_at(std::uint64_t address) const {
        const auto found = std::ranges::find_if(
            trace_.buffers, [&](const auto& named) { return holds(named.second, address); });
        return found == trace_.buffers.end() ? nullptr : &*found;
    }

    const Instrumented& code_;
    std::span<const std::uint64_t> rest_;
    Trace trace_;
    Effort all_warps_, all_threads_;
    std::map<const Stretch*, double> runs_;
};

}  // namespace

Tracer build_tracer(const Generator& generator) {
    const Original& original = generator.examined();
    const auto [x, y, z] = evaluate(generator.call().launch, generator.call().sizes).block;
    Tracer tracer{.code = instrument(original.facts.ptx, original.kernel.entry.symbol, x * y * z)};
    tracer.probe.image = assemble(generator.compiler(), tracer.code.ptx, generator.target().arch);
    return tracer;
}

std::optional<Trace> trace_original(const Tracer& tracer, Bench& bench) {
    const std::optional<Probed> probed = bench.probe(tracer.probe);
    if (!probed) return std::nullopt;
    if (!probed->failure.empty()) throw std::runtime_error(probed->failure);
    return TraceReader(tracer.code, *probed).read();
}

}  // namespace warptune
