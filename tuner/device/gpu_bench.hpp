// A Bench on a GPU. The work is done in a worker process, which is replaced whenever a variant spoils it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tuner/device/bench.hpp"

namespace warptune {

struct DeviceList {
    std::vector<DeviceInfo> devices;
    std::string why_none;
};

DeviceList list_devices();
MeterInfo find_meter(const DeviceInfo& device);

// Returns at once: the driver starts in the background. Bench::info throws if there is no such device.
// `on_wait` is told the first time that another tuner holds the GPU.
std::unique_ptr<Bench> open_gpu_bench(int ordinal, std::function<void()> on_wait = {});

// The body of `warptune worker gpu`.
[[noreturn]] void serve_gpu();

}  // namespace warptune
