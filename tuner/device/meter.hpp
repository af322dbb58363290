// A board's power meter: a card's sensor through NVML, or a Jetson's rails. Both are only ever read.
#pragma once

#include <chrono>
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

// Adds up a sensor's watts over time.
class Meter {
public:
    explicit Meter(std::chrono::milliseconds period) : period_(period) {}
    virtual ~Meter() = default;

    // What it covers: "the Jetson's rail VDD_IN".
    virtual std::string name() const = 0;
    // After `least_s` or somewhat longer. Throws if the sensor fails.
    MeterReading read_after(const Stopwatch& clock, double least_s);

private:
    virtual double watts() const = 0;

    std::chrono::milliseconds period_;
    MeterReading latest_;
};

// These throw std::runtime_error with the reason why there is none.
std::unique_ptr<Meter> open_meter(const DeviceInfo& device);
std::unique_ptr<Meter> open_jetson_rails(const std::filesystem::path& root = "/");

}  // namespace warptune
