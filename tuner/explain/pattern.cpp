#include "tuner/explain/pattern.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace warptune {
namespace {

constexpr std::int64_t line_bytes = 128;
constexpr double widest_gap_shares = 8;

// The first byte, and the one past the last.
using ByteRange = std::pair<std::int64_t, std::int64_t>;

std::vector<ByteRange> sorted_ranges(std::span<const WarpRequest> requests) {
    std::vector<ByteRange> ranges;
    for (const WarpRequest& request : requests)
        for (const LaneAccess& access : request.lanes)
            ranges.emplace_back(access.offset_bytes, access.offset_bytes + request.size_bytes);
    std::ranges::sort(ranges);
    return ranges;
}

std::int64_t units_covered(const std::vector<ByteRange>& sorted, std::int64_t unit_bytes) {
    std::int64_t units = 0;
    std::int64_t next = 0;
    for (const auto& [begin, end] : sorted) {
        const std::int64_t first = std::max(next, begin / unit_bytes);
        next = std::max(first, (end + unit_bytes - 1) / unit_bytes);
        units += next - first;
    }
    return units;
}

void measure_requests(std::span<const WarpRequest> requests, double scale, Pattern& pattern) {
    std::int64_t bytes = 0, sectors = 0, least_sectors = 0, lines = 0, asked_bytes = 0, atomics = 0,
                 addresses = 0, lanes = 0;
    for (const WarpRequest& request : requests) {
        const std::vector<ByteRange> ranges = sorted_ranges({&request, 1});
        const std::int64_t used_bytes = units_covered(ranges, 1);
        bytes += used_bytes;
        const std::int64_t touched = units_covered(ranges, sector_bytes);
        sectors += touched;
        pattern.heat[request.mark] += static_cast<double>(touched);
        lanes += std::ssize(ranges);
        addresses += used_bytes / std::max(request.size_bytes, 1);
        least_sectors += (used_bytes + sector_bytes - 1) / sector_bytes;
        lines += units_covered(ranges, line_bytes);
        asked_bytes += std::ssize(ranges) * request.size_bytes;
        atomics += request.kind == AccessKind::atomic;
    }
    const auto mean = [&](std::int64_t total) {
        return static_cast<double>(total) / static_cast<double>(requests.size());
    };
    pattern.traffic.requests = scale * static_cast<double>(requests.size());
    pattern.traffic.sectors_per_request = mean(sectors);
    pattern.traffic.used_share = mean(bytes) / mean(sectors * sector_bytes);
    pattern.asked_bytes = scale * static_cast<double>(asked_bytes);
    pattern.least_sectors = mean(least_sectors);
    pattern.lines = mean(lines);
    pattern.atomic_share = mean(atomics);
    pattern.addresses = mean(addresses);
    pattern.lanes = mean(lanes);
}

void measure_neighbours(std::span<const WarpRequest> requests, Pattern& pattern) {
    const std::vector<std::int64_t> strides = neighbour_strides(requests);
    const std::optional<std::int64_t> median = pattern.traffic.stride_bytes = median_of(strides);
    const auto is_typical = [&](std::int64_t stride) {
        return 64 * std::abs(stride - *median) <= std::abs(*median);
    };
    pattern.is_regular = 2 * std::ranges::count_if(strides, is_typical) > std::ssize(strides);
    const auto fills_stride = [&](const WarpRequest& request) {
        return request.size_bytes == std::abs(*median);
    };
    pattern.is_side_by_side =
        pattern.is_regular && 2 * std::ranges::count_if(requests, fills_stride) > std::ssize(requests);
}

// What each thread does by itself.
struct Walks {
    std::vector<std::int64_t> steps_bytes;
    double threads = 0;
    double accesses = 0;
    double addresses = 0;

    void add_warp(std::span<const WarpRequest> requests) {
        std::array<std::vector<std::int64_t>, warp_lanes> by_lane;
        for (const WarpRequest& request : requests)
            for (const auto& [lane, offset_bytes] : request.lanes) {
                if (!by_lane[lane].empty())
                    steps_bytes.push_back(std::abs(offset_bytes - by_lane[lane].back()));
                by_lane[lane].push_back(offset_bytes);
            }
        for (std::vector<std::int64_t>& offsets : by_lane) {
            std::ranges::sort(offsets);
            threads += !offsets.empty();
            accesses += static_cast<double>(offsets.size());
            addresses += static_cast<double>(std::unique(offsets.begin(), offsets.end()) - offsets.begin());
        }
    }
};

// The stretches of memory that the sample falls in. A gap of many warps' shares is taken to be empty.
double reached_bytes(const std::vector<std::int64_t>& sorted, double share_bytes) {
    double bytes = 2 * share_bytes;
    for (std::size_t k = 1; k < sorted.size(); k++)
        bytes += std::min(static_cast<double>(sorted[k] - sorted[k - 1]), widest_gap_shares * share_bytes);
    return bytes;
}

// `addresses` has each warp's once. One that several sampled warps use stands for itself, and any other for
// those of the warps that were not sampled too.
void measure_sharing(std::vector<std::int64_t> addresses, double scale, int warps, Pattern& pattern) {
    std::ranges::sort(addresses);
    double in_launch = 0;
    for (auto first = addresses.begin(); first != addresses.end();) {
        const auto last = std::upper_bound(first, addresses.end(), *first);
        in_launch += last - first > 1 ? 1 : scale;
        pattern.sampled_lines += first == addresses.begin() || first[-1] / line_bytes != *first / line_bytes;
        first = last;
    }
    // A sparse sample misses what neighbouring warps share, as in a stencil; then only the caps hold.
    pattern.needed_bytes = std::min(
        {pattern.warp_bytes * in_launch / (scale * static_cast<double>(addresses.size())),
         reached_bytes(addresses, pattern.warp_bytes / warps), static_cast<double>(pattern.buffer_bytes)});
}

void measure_warps(std::span<const WarpRequest> requests, const Trace& trace, Pattern& pattern) {
    Walks walks;
    std::vector<std::int64_t> addresses;
    int warps = 0;
    for (auto first = requests.begin(); first != requests.end(); warps++) {
        const auto last = std::find_if(first, requests.end(),
                                       [&](const WarpRequest& other) { return other.warp != first->warp; });
        const std::span<const WarpRequest> of_warp(std::exchange(first, last), last);
        const std::vector<ByteRange> ranges = sorted_ranges(of_warp);
        pattern.warp_bytes += trace.scale() * static_cast<double>(units_covered(ranges, 1));
        pattern.warp_sector_bytes +=
            trace.scale() * static_cast<double>(sector_bytes * units_covered(ranges, sector_bytes));
        for (std::size_t k = 0; k < ranges.size(); k++)
            if (k == 0 || ranges[k].first != ranges[k - 1].first) addresses.push_back(ranges[k].first);
        walks.add_warp(of_warp);
    }
    pattern.thread_accesses = walks.accesses / walks.threads / trace.kept_share;
    pattern.step_bytes = median_of(std::move(walks.steps_bytes));
    // Where addresses repeat even in a thinned log, the records that were dropped held the same ones.
    const double visits = walks.accesses / walks.addresses;
    const double repeats = visits >= 2 ? 1 / trace.kept_share : 1;
    pattern.visits = visits * repeats;
    pattern.warp_bytes /= repeats;
    pattern.warp_sector_bytes /= repeats;
    measure_sharing(std::move(addresses), trace.scale() / repeats, warps, pattern);
}

}  // namespace

std::vector<Pattern> measure_patterns(const Trace& trace) {
    std::vector<Pattern> patterns;
    for (const auto& [key, requests] : trace.requests) {
        Pattern& pattern =
            patterns.emplace_back(Pattern{.traffic = {.buffer = key.first, .is_store = key.second}});
        if (const auto place = trace.buffers.find(key.first); place != trace.buffers.end())
            pattern.buffer_bytes = static_cast<std::int64_t>(place->second.size_bytes);
        measure_requests(requests, trace.scale(), pattern);
        measure_neighbours(requests, pattern);
        measure_warps(requests, trace, pattern);
    }
    return patterns;
}

std::int64_t units_touched(const WarpRequest& request, std::int64_t unit_bytes) {
    return units_covered(sorted_ranges({&request, 1}), unit_bytes);
}

std::vector<std::int64_t> neighbour_strides(std::span<const WarpRequest> requests) {
    std::vector<std::int64_t> strides;
    for (const WarpRequest& request : requests)
        for (std::size_t k = 1; k < request.lanes.size(); k++)
            if (request.lanes[k].lane == request.lanes[k - 1].lane + 1)
                strides.push_back(request.lanes[k].offset_bytes - request.lanes[k - 1].offset_bytes);
    return strides;
}

std::optional<std::int64_t> median_of(std::vector<std::int64_t> values) {
    if (values.empty()) return std::nullopt;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace warptune
