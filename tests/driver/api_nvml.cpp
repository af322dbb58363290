// NVML's energy counter, which moves in steps as a real one does. Its joules are simulated, and an idle
// device draws none.
#include <chrono>
#include <string_view>
#include <utility>

#include "tests/driver/driver.hpp"

namespace warptune::sim {

WARPTUNE_ENTRY nvmlInit_v2() {
    return enter(__func__, Needs::nothing, initialise_driver);
}

extern "C" __attribute__((visibility("default"))) const char* nvmlErrorString(int) {
    return "a simulated error";
}

WARPTUNE_ENTRY nvmlDeviceGetHandleByUUID(const char* uuid, void** card) {
    return enter(__func__, Needs::nothing, [&] {
        // Only the first device has a counter. A UUID's second half is the device's number, from 1.
        const std::string_view text = uuid;
        require(text.size() == 40 && text.starts_with("GPU-") && text.ends_with("-0100-000000000000"),
                static_cast<CUresult>(6));
        *card = nullptr;
    });
}

WARPTUNE_ENTRY nvmlDeviceGetTotalEnergyConsumption(void*, unsigned long long* millijoules) {
    static std::int64_t shown_step = 0;
    static std::uint64_t shown_mj = 0;
    return enter(__func__, Needs::nothing, [&] {
        const std::int64_t step =
            std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(20);
        if (std::exchange(shown_step, step) != step) shown_mj = driver().queue.energy_mj();
        *millijoules = shown_mj;
    });
}

}  // namespace warptune::sim
