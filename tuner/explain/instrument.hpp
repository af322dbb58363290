// Rewrites a kernel's PTX so that sampled warps log the code that they run and the addresses that they use.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

enum class AccessKind { load, store, atomic };

// What stands in the log for an address that is not in global memory.
inline constexpr std::uint64_t no_address = 0;
inline constexpr std::uint64_t local_address = 1;

// An instruction that may reach global memory.
struct Site {
    AccessKind kind = AccessKind::load;
    int size_bytes = 0;
    std::int64_t offset_bytes = 0;  // from the logged address
};

// Counts for one thread.
struct Effort {
    double instructions = 0;
    double divisions = 0;       // of integers, remainders too, by a value that is not a constant
    double wide_divisions = 0;  // those of them that the source has in 64 bits
    double local_bytes = 0;     // loaded and stored
    double waits = 0;           // runs of global loads with no store between them

    void add(const Effort& other, double times);
};

// Instructions that run one after another. Its record is a heading word, and then a word for each site.
struct Stretch {
    std::vector<Site> sites;
    Effort effort;
};

struct Instrumented {
    std::string ptx;
    std::vector<Stretch> stretches;  // by the low half of a heading
    bool has_local_arrays = false;
};

// For blocks of that many threads. Throws std::runtime_error for PTX that it cannot read.
Instrumented instrument(std::string_view ptx, std::string_view symbol, unsigned block_threads);

}  // namespace warptune
