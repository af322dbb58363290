// Runs an instrumented original, and brings back what a sample of its warps logged.
//
// Each sampled thread has a region of 8-byte words. The first holds the address of the next free word, and
// keeps counting when the region is full. The kernel reads a ProbePlan from the variable `probe_plan_symbol`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace warptune {

inline constexpr const char* probe_plan_symbol = "warptune_probe_plan";
// A thread begins no record this close to the end of its region.
inline constexpr std::size_t most_record_words = 16;
inline constexpr std::size_t warp_lanes = 32;
inline constexpr std::size_t most_probe_launches = 4;
// Logging slows every warp, sampled or not.
inline constexpr std::size_t probe_timeout_factor = 4;

struct ProbePlan {
    std::uint64_t log_address = 0;
    std::uint32_t region_bytes = 0;
    std::uint32_t usable_bytes = 0;
    std::uint32_t shift = 0;      // one warp is sampled in each 2^shift
    std::uint32_t threshold = 0;  // of 2^32 records, those that are kept
};

struct Probe {
    std::string image;  // what the driver loads, with the original's entry and variables
};

struct Placement {
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;
};

// Of the original as it was compiled, without instrumentation.
struct Residency {
    int registers = 0;
    int local_bytes = 0;
    int shared_bytes = 0;
    std::int64_t blocks = 0;
    int block_warps = 0;
    int resident_blocks = 0;  // on one multiprocessor
    int most_warps = 0;       // likewise, for any kernel
    double clock_mhz = 0;
};

struct Probed {
    std::string failure;  // then the rest is empty
    Residency residency;
    std::map<std::string, Placement> buffers;
    double kept_share = 1;  // of the sampled warps' records
    // For each lane of each sampled warp: a count, and that many words from the start of its region.
    std::vector<std::uint64_t> log;
};

}  // namespace warptune
