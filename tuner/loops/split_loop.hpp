// Decides whether a loop's iterations can be dealt out to several threads.
#pragma once

#include "tuner/loops/reductions.hpp"

namespace warptune::loops {

// Where an access to a written buffer falls: at start + counter * step bytes, and further by inner loops'
// counters. All of these are steady.
struct Footprint {
    struct Inner {
        syntax::CountedLoop shape;
        Polynomial step;
    };

    std::string buffer;
    Polynomial start;  // from that of the buffer's first footprint
    Polynomial step;
    std::vector<Inner> inner;
    std::size_t size_bytes = 0;
    bool writes = false;
};

// A pointer or an index that each iteration moves on, as its last act.
struct Cursor {
    const Variable* variable = nullptr;
    const Node* step = nullptr;  // null for 1
    bool moves_down = false;
};

// Its iterations are independent but for the reductions, provided that the counter does not wrap and that
// their footprints are apart. The kernel tests those two, and else has one thread run them all.
struct SplitLoop {
    syntax::CountedLoop shape;
    std::vector<Reduction> reductions;
    std::vector<Cursor> cursors;
    std::vector<Footprint> footprints;
    Accesses accesses;  // to memory, without the reductions'
    Accesses cells;     // the reductions', and the reads that find them
    bool reorders_floats = false;
};

struct Splitting {
    std::optional<SplitLoop> loop;
    std::string why_not;
};

Splitting split_loop(const Body& body, const Node& loop);

}  // namespace warptune::loops
