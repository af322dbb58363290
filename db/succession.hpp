// What later runs on the same device have made of a run. `runs` are all those of its name, newest first.
#pragma once

#include <vector>

#include "db/records.hpp"

namespace warptune {

// Later winners answer for the same sizes, input and cache mode. Winners that are not replaced are current.
bool is_replaced(const Run& run, const std::vector<Run>& runs);

// The latest winners are of other source, or it is replaced by winners that did not draw on its measurements.
bool is_superseded(const Run& run, const std::vector<Run>& runs);

// Its measurements have been through the finals, its own or a later run's.
bool is_judged(const Run& run, const std::vector<Run>& runs);

}  // namespace warptune
