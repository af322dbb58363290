#include "tuner/capture/regions.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/input_error.hpp"

namespace warptune::capture {
namespace {

constexpr std::size_t most_joined_regions = 200;
constexpr std::uint64_t widest_gap_bytes = 32 << 20;

std::vector<JoinedAllocations> join_within(std::uint64_t gap_bytes,
                                           const std::vector<std::size_t>& by_address,
                                           const CapturedLaunch& launch) {
    std::vector<JoinedAllocations> regions;
    const Allocation* last = nullptr;
    for (const std::size_t index : by_address) {
        const Allocation& one = launch.allocations[index];
        const bool joins = last && !last->is_argument && last->on_host == one.on_host &&
                           last->is_managed == one.is_managed &&
                           one.address - (last->address + last->size_bytes) <= gap_bytes;
        last = &one;
        if (one.is_argument) continue;
        if (!joins) regions.push_back({.address = one.address});
        regions.back().size_bytes = one.address + one.size_bytes - regions.back().address;
        regions.back().allocations.push_back(index);
    }
    return regions;
}

}  // namespace

std::vector<JoinedAllocations> join_allocations(const CapturedLaunch& launch) {
    std::vector<std::size_t> by_address(launch.allocations.size());
    std::iota(by_address.begin(), by_address.end(), 0);
    std::ranges::sort(by_address, {}, [&](std::size_t index) { return launch.allocations[index].address; });
    // One allocation's end may be the next one's start, so those are always joined.
    for (std::uint64_t gap_bytes = 0; gap_bytes <= widest_gap_bytes;
         gap_bytes = std::max(gap_bytes * 4, 512UL))
        if (auto regions = join_within(gap_bytes, by_address, launch); regions.size() <= most_joined_regions)
            return regions;
    throw InputError(fmt::format("the pointers in its buffers lead to over {} places that lie far apart",
                                 most_joined_regions));
}

}  // namespace warptune::capture
