// Writes the kernels that make a call's data on the device: see kernel_templates/fill.cuh.
#pragma once

#include <string>

#include "core/call.hpp"

namespace warptune {

// Throws InputError for a fill that cannot work at the call's sizes.
std::string fill_source(const Call& call);

// Of the buffer at that place in the call.
std::string fill_kernel_name(std::size_t buffer_index);

}  // namespace warptune
