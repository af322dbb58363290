#include "tuner/device/meter.hpp"

#include <fmt/format.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "core/shared_library.hpp"
#include "tuner/device/bench.hpp"

namespace warptune {
namespace {

constexpr int nvml_not_supported = 3;
constexpr int nvml_not_found = 6;
constexpr double longest_counter_period_s = 3;

// NVML numbers cards otherwise than CUDA does, and sees those that CUDA_VISIBLE_DEVICES hides.
std::string nvml_uuid(const std::string& hex) {
    return fmt::format("GPU-{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                       hex.substr(16, 4), hex.substr(20));
}

class NvmlCounter final : public Meter {
public:
    explicit NvmlCounter(const std::string& uuid) {
        const auto library = SharedLibrary::open("WARPTUNE_LIBNVML", {"libnvidia-ml.so.1"});
        if (!library) throw std::runtime_error("the driver's libnvidia-ml.so.1 is missing");
        int (*init)() = nullptr;
        int (*find_card)(const char*, void**) = nullptr;
        library->require("nvmlInit_v2", init);
        library->require("nvmlErrorString", error_text_);
        library->require("nvmlDeviceGetHandleByUUID", find_card);
        library->require("nvmlDeviceGetTotalEnergyConsumption", read_millijoules_);
        check(init());
        check(find_card(nvml_uuid(uuid).c_str(), &card_));
        millijoules();
    }

    std::string name() const override { return "NVML's energy counter"; }

    // The counter moves in steps, whose period differs between cards, and is exact only at one.
    MeterReading read_after(const Stopwatch& clock, double least_s) override {
        std::this_thread::sleep_for(std::chrono::duration<double>(least_s));
        const unsigned long long before = millijoules();
        for (const Stopwatch waiting; waiting.elapsed_s() < longest_counter_period_s;) {
            std::this_thread::sleep_for(std::chrono::microseconds(500));
            if (const unsigned long long now = millijoules(); now != before)
                return {clock.elapsed_s(), 1e-3 * static_cast<double>(now)};
        }
        throw std::runtime_error("NVML's energy counter stands still");
    }

private:
    void check(int result) const {
        if (result == nvml_not_supported)
            throw std::runtime_error(
                "NVML has no energy counter for this GPU, as for all before Volta and for virtual ones");
        if (result == nvml_not_found)
            throw std::runtime_error("NVML has no card with this GPU's UUID, as for a MIG instance");
        if (result != 0) throw std::runtime_error(fmt::format("NVML says '{}'", error_text_(result)));
    }

    unsigned long long millijoules() const {
        unsigned long long total = 0;
        check(read_millijoules_(card_, &total));
        return total;
    }

    const char* (*error_text_)(int) = nullptr;
    int (*read_millijoules_)(void*, unsigned long long*) = nullptr;
    void* card_ = nullptr;
};

}  // namespace

std::unique_ptr<Meter> open_meter(const DeviceInfo& device) {
    if (!device.integrated) return std::make_unique<NvmlCounter>(device.uuid);
    // Not every integrated GPU is a Jetson's.
    try {
        return open_jetson_rails();
    } catch (const std::runtime_error& no_rails) {
        try {
            return std::make_unique<NvmlCounter>(device.uuid);
        } catch (const std::runtime_error& no_counter) {
            throw std::runtime_error(fmt::format("{}, and {}", no_rails.what(), no_counter.what()));
        }
    }
}

}  // namespace warptune
