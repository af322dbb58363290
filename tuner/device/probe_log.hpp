// The GPU worker's side of a probe: chooses a sample that fits the log, and reads the log back.
#pragma once

#include <functional>

#include "tuner/device/harness.hpp"
#include "tuner/device/probe.hpp"

namespace warptune {

// Sets `log` and `kept_share` from `residency`. `launch` runs the kernel to its end, and is called again with
// a thinner sample if the log overflows.
void collect_log(const Harness& harness, CUdeviceptr plan_address, const std::function<void()>& launch,
                 Probed& result);

}  // namespace warptune
