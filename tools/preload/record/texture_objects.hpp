// Reads what a texture or surface object stands for.
#pragma once

#include "tuner/capture/protocol.hpp"

namespace warptune::record {

struct ObjectFacts {
    capture::CapturedObject object;  // all but its memory and offset
    std::uint64_t data = 0;          // the texels' address, or the array's handle
};

// Nothing if the driver knows no such object. Throws for a kind that cannot be replayed.
std::optional<ObjectFacts> describe_object(const capture::WantedObject& wanted, std::uint64_t handle);

// Its rows, side by side.
std::vector<char> read_array(std::uint64_t handle);

}  // namespace warptune::record
