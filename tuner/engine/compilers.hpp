// Starts the compile workers that a call may use.
#pragma once

#include <memory>

#include "tuner/compile/pool.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

std::unique_ptr<CompilePool> open_pool(const CompileLimits& limits);

}  // namespace warptune
