// Why the original is slow: what was measured of its memory accesses, and the findings that follow.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warptune {

// The sampled loads, or stores, of one buffer. A request is one instruction of one warp, and a sector 32
// bytes.
struct Traffic {
    std::string buffer;
    bool is_store = false;  // atomics count as stores
    double requests = 0;    // in the whole launch, scaled up from the sample
    double sectors_per_request = 0;
    double used_share = 0;  // of the bytes in those sectors, from 0 to 1
    // Between neighbouring threads: the median. Nothing where no request has two threads.
    std::optional<std::int64_t> stride_bytes;
};

struct Diagnosis {
    std::string kind;     // a stable name for scripts, such as "uncoalesced"
    std::string subject;  // the buffer that it is about, if any
    std::string text;     // in plain words, with its measurement
    std::string file;     // with the line of source that it points at; empty if there is none
    std::uint32_t line = 0;
};

struct Explanation {
    std::vector<Traffic> traffic;
    int registers = 0;
    std::int64_t local_bytes = 0;  // for each thread
    double occupancy = 0;          // the share of a multiprocessor's warps that can be resident
    double waves = 0;              // the grid, over the blocks that the device can hold at once
    double needed_bytes =
        0;  // behind the floor: the problem's moved_bytes, or else those that the sample implies
    std::vector<Diagnosis> findings;  // what matters most comes first
};

}  // namespace warptune
