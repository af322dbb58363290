// Keeps one launch of a program as a problem file, without tuning it.
#pragma once

#include "tuner/engine/observer.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

// Throws if the library that goes into it is missing.
capture::UsersProgram users_program(std::vector<std::string> words, CompilePool& pool, Observer& observer);

capture::Capture capture_program(const CaptureRequest& request, const CompileLimits& limits,
                                 Observer& observer);

}  // namespace warptune
