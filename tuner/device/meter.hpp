// A board's power meter: NVML's energy counter, or a Jetson's rails. Both are only ever read.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/stopwatch.hpp"

namespace warptune {

struct DeviceInfo;

// Only the difference between two readings in a row means anything.
struct MeterReading {
    double at_s = 0;
    double joules = 0;
};

class Meter {
public:
    virtual ~Meter() = default;

    // What it covers: "the Jetson's rail VDD_IN".
    virtual std::string name() const = 0;
    // After `least_s` or somewhat longer. Throws if the meter fails or stands still.
    virtual MeterReading read_after(const Stopwatch& clock, double least_s) = 0;
};

// These throw std::runtime_error with the reason why there is none.
std::unique_ptr<Meter> open_meter(const DeviceInfo& device);
std::unique_ptr<Meter> open_jetson_rails(const std::filesystem::path& root = "/");

}  // namespace warptune
