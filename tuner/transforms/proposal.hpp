// A configuration that a transformation expects to be good, and what it would mend.
#pragma once

#include <vector>

#include "core/expression.hpp"

namespace warptune {

// Why a kernel may be slow. tuner/explain puts a price on these, and the search begins with the dearest.
enum class Bottleneck {
    small_grid,         // too few threads for the device
    small_blocks,       // many blocks, each with little to do
    low_occupancy,      // registers or shared memory keep warps out
    row_per_thread,     // each thread walks a row of its own
    uncoalesced,        // neighbouring threads are far apart for another reason
    array_of_structs,   // neighbouring threads read neighbouring records
    narrow_accesses,    // each access moves few bytes; it has no price, so its proposals come late
    repeated_loads,     // the same bytes are loaded again and again
    repeated_stores,    // a sum is kept in memory
    atomics,            // many of them update the same bytes
    bank_conflicts,     // in shared memory
    constant_memory,    // a warp's threads read different entries of it
    division,           // of integers, by a value known only at run time
    local_memory,       // spills, and arrays that are indexed at run time
    double_arithmetic,  // on float data
};

struct Proposal {
    std::vector<Bottleneck> removes;
    Scope values;  // only those that differ from the first values
};

}  // namespace warptune
