// Holds a .npy file's dtype to the element type of the buffer that it is to fill.
#pragma once

#include "core/call.hpp"
#include "tuner/problem/npy_header.hpp"

namespace warptune {

// Returns the size of the file's items: an element, or one scalar of a uniform element such as float4.
// Throws InputError, whose message lacks the file's name.
std::size_t check_npy_type(const NpyType& type, const Type& element);

}  // namespace warptune
