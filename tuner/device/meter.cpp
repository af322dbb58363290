#include "tuner/device/meter.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <thread>

#include "core/shared_library.hpp"
#include "tuner/device/bench.hpp"

namespace warptune {
namespace {

constexpr int nvml_invalid_argument = 2;
constexpr int nvml_not_supported = 3;
constexpr int nvml_not_found = 6;
// Asked more often, NVML is known to give 0 or an error now and then.
constexpr std::chrono::milliseconds nvml_period{50};
constexpr int nvml_attempts = 3;

// nvmlFieldValue_t, asking for NVML_FI_DEV_POWER_INSTANT of the GPU alone, without a CPU on its module.
struct NvmlPowerField {
    std::uint32_t field = 186;
    std::uint32_t scope = 0;
    std::array<std::int64_t, 2> times_us{};
    std::int32_t type = 0;
    std::int32_t result = 0;
    alignas(8) std::uint32_t milliwatts = 0;
};
static_assert(sizeof(NvmlPowerField) == 40);

// NVML numbers cards otherwise than CUDA does, and sees those that CUDA_VISIBLE_DEVICES hides.
std::string nvml_uuid(const std::string& hex) {
    return fmt::format("GPU-{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                       hex.substr(16, 4), hex.substr(20));
}

// Not the energy counter: it is exact only at its steps, 100 ms apart, and some cards are reported to lose
// 10 ms of the count at each look. Nor nvmlDeviceGetPowerUsage, which on most is the last second's mean.
class NvmlSensor final : public Meter {
public:
    explicit NvmlSensor(const std::string& uuid) : Meter(nvml_period) {
        const auto library = SharedLibrary::open("WARPTUNE_LIBNVML", {"libnvidia-ml.so.1"});
        if (!library) throw std::runtime_error("the driver's libnvidia-ml.so.1 is missing");
        int (*init)() = nullptr;
        int (*find_card)(const char*, void**) = nullptr;
        library->require("nvmlInit_v2", init);
        library->require("nvmlErrorString", error_text_);
        library->require("nvmlDeviceGetHandleByUUID", find_card);
        library->require("nvmlDeviceGetFieldValues", read_fields_);
        check(init());
        const int found = find_card(nvml_uuid(uuid).c_str(), &card_);
        if (found == nvml_not_found)
            throw std::runtime_error("NVML has no card with this GPU's UUID, as for a MIG instance");
        check(found);
        watts();
    }

    std::string name() const override { return "NVML's power sensor"; }

private:
    void check(int result) const {
        if (result != 0) throw std::runtime_error(fmt::format("NVML says '{}'", error_text_(result)));
    }

    double watts() const override {
        int result = 0;
        for (int attempt = 0; attempt < nvml_attempts; attempt++) {
            if (attempt > 0) std::this_thread::sleep_for(nvml_period);
            NvmlPowerField power;
            result = read_fields_(card_, 1, &power);
            if (result == 0) result = power.result;
            if (result == 0 && power.milliwatts > 0) return 1e-3 * power.milliwatts;
        }
        if (result == nvml_not_supported || result == nvml_invalid_argument)
            throw std::runtime_error(
                "NVML does not give this GPU's present power, as for a virtual one or with an old driver");
        check(result);
        throw std::runtime_error("NVML's power sensor reads 0");
    }

    const char* (*error_text_)(int) = nullptr;
    int (*read_fields_)(void*, int, NvmlPowerField*) = nullptr;
    void* card_ = nullptr;
};

}  // namespace

// A sensor gives a mean of the time before it is read.
MeterReading Meter::read_after(const Stopwatch& clock, double least_s) {
    const double until_s = clock.elapsed_s() + least_s;
    do {
        std::this_thread::sleep_for(period_);
        const double now_w = watts(), now_s = clock.elapsed_s();
        latest_ = {now_s, latest_.joules + now_w * (now_s - latest_.at_s)};
    } while (latest_.at_s < until_s);
    return latest_;
}

std::unique_ptr<Meter> open_meter(const DeviceInfo& device) {
    if (!device.integrated) return std::make_unique<NvmlSensor>(device.uuid);
    // Not every integrated GPU is a Jetson's.
    try {
        return open_jetson_rails();
    } catch (const std::runtime_error& no_rails) {
        try {
            return std::make_unique<NvmlSensor>(device.uuid);
        } catch (const std::runtime_error& no_sensor) {
            throw std::runtime_error(fmt::format("{}, and {}", no_rails.what(), no_sensor.what()));
        }
    }
}

}  // namespace warptune
