// Leaves a device variable one declaration. Without -rdc, nvcc takes an `extern` one for a second definition.
#pragma once

#include "tuner/source/outline.hpp"

namespace warptune {

// The definition takes the first one's place where it could stand there. Otherwise the first one stays.
std::vector<Outline> merge_extern_variables(const Code& code, std::vector<Outline> outlines);

}  // namespace warptune
