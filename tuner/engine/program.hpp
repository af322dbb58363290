// Tunes a whole program: surveys it, records the launches that matter, tunes them, and tries the winners in
// it.
#pragma once

#include "tuner/engine/observer.hpp"
#include "tuner/engine/request.hpp"
#include "tuner/program/result.hpp"

namespace warptune {

// `wanted` is the request's subject. A kernel that cannot be tuned is skipped, with the reason.
program::ProgramResult tune_program(const Request& request, const ProgramRequest& wanted, Observer& observer);

}  // namespace warptune
