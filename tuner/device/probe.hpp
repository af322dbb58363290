// A run of an instrumented original, and what it brings back.
#pragma once

namespace warptune {

struct Probe {};
struct Probed {};

}  // namespace warptune
