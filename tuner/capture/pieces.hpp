// Cuts a launch's allocations into the buffers of a problem file.
#pragma once

#include <optional>

#include "tuner/capture/protocol.hpp"
#include "tuner/problem/bind.hpp"

namespace warptune::capture {

// A stretch of one allocation, and the pointers into it.
struct Piece {
    struct Pointer {
        std::string name;
        std::uint64_t lead_bytes = 0;
        std::string type;  // for a `type` key; empty where the kernel's own type serves

        bool operator==(const Pointer&) const = default;
    };

    std::size_t allocation = 0;
    std::uint64_t first_byte = 0;  // in the allocation
    std::uint64_t length = 0;
    std::size_t element_bytes = 1;
    std::vector<Pointer> pointers;  // the first one owns it
    bool is_written = false;

    bool operator==(const Piece&) const = default;
};

// Nothing tells how far a kernel reaches from each pointer, so these are tried in turn.
enum class Reach {
    to_next_pointer,  // each has a buffer of its own, which leaves the most to tune
    // The same, but the pointers into a written allocation share a buffer. `run` sees only allocations, and
    // could never tell that those are apart, as a pool's arrays are.
    joined_if_written,
    whole_allocation,  // for halos before a pointer, and overlapping ranges
};

std::vector<Piece> cut_pieces(const CapturedLaunch& launch, const WantedKernel& wanted,
                              const Signature& signature, Reach reach);

// Stored pointers and textures can lead anywhere in an allocation.
Reach first_reach(const CapturedLaunch& launch, bool joins_written);

bool has_stored_pointers(const CapturedLaunch& launch);

}  // namespace warptune::capture
