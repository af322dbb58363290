// How a team of threads does one thread's work. Every member runs the body and has the same values in its
// variables. They share the split loops, and the leader alone makes the other stores.
#pragma once

#include "tuner/loops/split_loop.hpp"

namespace warptune::loops {

// A team within a warp waits for its members wherever it needs to. A larger one can wait only outside the
// body, so it runs the body once for each phase, and does each stage in one of them.
struct Stage {
    enum class Kind {
        loop,
        once,  // stores, and changes no variable
        read,  // every member reads memory, in each phase from this one on
        tail,  // no loop follows, so the leader goes on alone from this statement
    };

    Kind kind = Kind::once;
    const Node* statement = nullptr;
    const SplitLoop* loop = nullptr;
    Accesses accesses;
    unsigned phase = 0;  // a loop's reductions are complete in the next
    bool waits = false;  // a read of what an earlier phase stores
};

struct Schedule {
    std::vector<Stage> stages;  // in the body's order
    std::string why_not;
    std::string why_no_phases;
    std::vector<bool> has_loop;  // by phase; the others are the leader's alone
};

// No loop may hold another of them. They must outlive the result.
Schedule make_schedule(const Body& body, const std::vector<const SplitLoop*>& split);

}  // namespace warptune::loops
