// The ways in which a kernel's threads can depend on each other.
#pragma once

#include <string>

namespace warptune {

struct Cooperation {
    enum class Kind {
        shared_memory,
        barrier,
        warp_exchange,
        fence,
        matrices,
        async_copy,
        whole_warp,
        clusters,
        other_kernel,
        spin_wait,
        unknown_call,
    };

    Kind kind;
    std::string callee;  // of an unknown call

    // Words that finish "its threads ...": "meet at a barrier".
    std::string text() const;
    bool operator==(const Cooperation&) const = default;
};

}  // namespace warptune
