// A winner stands at the end of its kernel's file, where it sees overloads that the kernel does not.
#pragma once

#include "tuner/patch/tuned_source.hpp"

namespace warptune::patch {

// Throws InputError if a call in the kernel could mean another function there.
void require_same_overloads(const TunedSource& source);

}  // namespace warptune::patch
