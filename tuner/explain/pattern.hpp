// Measures how the sampled warps load, or store, one buffer.
#pragma once

#include <span>

#include "db/explanation.hpp"
#include "tuner/explain/trace.hpp"

namespace warptune {

// Totals are for the whole launch.
struct Pattern {
    Traffic traffic;
    std::int64_t buffer_bytes = 0;  // 0 for memory that is in no buffer
    double asked_bytes = 0;         // by all lanes, repeats included
    double least_sectors = 0;       // a request, were its bytes side by side
    double lines = 0;               // of 128 bytes, a request
    double atomic_share = 0;        // of the requests
    double lanes = 0;               // that take part, a request
    double addresses = 0;           // distinct ones, a request
    Heat heat;                      // by the sectors that are touched

    // What a warp touches is counted once, however often it comes back to it.
    double warp_bytes = 0;
    double warp_sector_bytes = 0;
    double needed_bytes = 0;   // and here what all warps touch: the least that must move
    double sampled_lines = 0;  // the distinct ones in the sample alone

    bool is_regular = false;       // most neighbours are as far apart as the median
    bool is_side_by_side = false;  // most threads begin where their neighbour ends
    double thread_accesses = 0;
    double visits = 1;                       // of a thread to each of its addresses
    std::optional<std::int64_t> step_bytes;  // the median, from a thread's access to its next

    double sectors() const { return traffic.requests * traffic.sectors_per_request; }
    // Misalignment alone, which adds one sector to four, stays below this.
    bool is_uncoalesced() const { return traffic.sectors_per_request >= 1.5 * least_sectors; }
};

std::vector<Pattern> measure_patterns(const Trace& trace);

// How many units of `unit_bytes` the request touches.
std::int64_t units_touched(const WarpRequest& request, std::int64_t unit_bytes);

// From each lane's address to the next lane's, where both take part.
std::vector<std::int64_t> neighbour_strides(std::span<const WarpRequest> requests);

std::optional<std::int64_t> median_of(std::vector<std::int64_t> values);

}  // namespace warptune
