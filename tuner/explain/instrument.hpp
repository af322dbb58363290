// Rewrites a kernel's PTX so that sampled warps log the code that they run and the addresses that they use.
// The logging is short enough that ptxas still unrolls a loop of four loads. A loop of a dozen accesses may
// stay rolled, and then shows fewer and fuller requests than the original makes.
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

// Added to an address in shared or constant memory, where 0 is one too.
inline constexpr std::uint64_t small_address_mark = std::uint64_t{1} << 40;

// An instruction that may reach global memory, or whose lanes may differ in shared or constant memory.
struct Site {
    enum class Memory { global, shared, constant };

    AccessKind kind = AccessKind::load;
    int size_bytes = 0;
    std::int64_t offset_bytes = 0;  // from the logged address
    Memory memory = Memory::global;
    std::size_t mark = 0;
};

// Counts for one thread.
struct Effort {
    double instructions = 0;
    double divisions = 0;       // of integers, remainders too, by a value that is not a constant
    double wide_divisions = 0;  // those of them that the source has in 64 bits
    double local_bytes = 0;     // loaded and stored
    double doubles = 0;         // operations, with a division or a conversion as the several that it costs
    double waits = 0;           // runs of global loads with no store between them

    void add(const Effort& other, double times);
};

// Instructions that run one after another. Its record is a heading word, and then a word for each site.
struct Stretch {
    std::vector<Site> sites;
    Effort effort;
    std::vector<std::pair<std::size_t, Effort>>
        marked;  // the instructions that divide, or use doubles or local memory
};

struct Instrumented {
    std::string ptx;
    std::vector<Stretch> stretches;  // by the low half of a heading
    std::vector<std::string>
        marks;  // the keys of source_lines.hpp, by the number that stands for an instruction
    bool has_local_arrays = false;
};

// For blocks of that many threads. Throws std::runtime_error for PTX that it cannot read.
Instrumented instrument(std::string_view ptx, std::string_view symbol, unsigned block_threads);

}  // namespace warptune
