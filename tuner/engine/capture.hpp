// Keeps one launch of a program as a problem file, without tuning it.
#pragma once

#include "tuner/engine/observer.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

capture::Capture capture_program(const CaptureRequest& request, const CompileLimits& limits,
                                 Observer& observer);

}  // namespace warptune
