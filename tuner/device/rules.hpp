// The comparison's side of a buffer on the device: its rules, and words for a mismatch.
#pragma once

#include <string>
#include <vector>

#include "tuner/compare/source.hpp"
#include "tuner/device/workspace.hpp"

namespace warptune {

warptune_compare::Rules output_rules(const DeviceBuffer& buffer, const Call& call,
                                     const std::map<std::string, Variation>& variations);

// The least of its floats' default tolerances; infinite if it has none.
double narrowest_default(const Type& element);

// "'out'[12345] is nan, and should be 1.5e-09", for the scalar at that offset of `got`.
std::string describe_mismatch(const DeviceBuffer& buffer, CUdeviceptr got, std::uint64_t offset_bytes);

}  // namespace warptune
