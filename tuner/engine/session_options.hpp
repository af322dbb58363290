// What a request says of each of its runs.
#pragma once

#include "tuner/engine/request.hpp"
#include "tuner/session/session.hpp"

namespace warptune {

SessionOptions session_options(const Request& request);

}  // namespace warptune
