// Finds which of a kernel's arguments are texture and surface objects. To C++ they are plain integers.
#pragma once

#include "tuner/capture/protocol.hpp"
#include "tuner/problem/bind.hpp"
#include "tuner/ptx/module.hpp"

namespace warptune::capture {

// Where a handle cannot be traced to its argument, every 64-bit unsigned one may be it. Throws InputError if
// none can be.
std::vector<WantedObject> object_arguments(const ptx::Module& module, const Signature& signature);

}  // namespace warptune::capture
