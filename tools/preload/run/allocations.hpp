// The allocation that an address lies in, remembered until the program frees any memory.
#pragma once

#include "db/library/gpu.hpp"

namespace warptune::run {

library::Span remembered_allocation_at(cu::Address address);

// Grows whenever an allocation may have ended. It is 0 while one is ending.
std::uint64_t allocations_epoch();

// For memory that this library frees itself.
void forget_allocations();

void watch_allocations();

}  // namespace warptune::run
