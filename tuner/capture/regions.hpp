// Gathers the memory that a launch uses and no argument points to into the regions of a problem file.
#pragma once

#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

// Neighbouring allocations, with zeros between them.
struct JoinedAllocations {
    std::uint64_t address = 0;
    std::uint64_t size_bytes = 0;
    std::vector<std::size_t> allocations;
};

// Throws InputError if they lie too far apart for the few regions that a problem may have.
std::vector<JoinedAllocations> join_allocations(const CapturedLaunch& launch);

}  // namespace warptune::capture
