// NVML's power sensor. Its watts are simulated: the mean since it was last read, and next to none when idle.
#include <algorithm>
#include <array>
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
        // It knows the first device, and the third, which has no sensor. A UUID's second half is the device's
        // number, from 1.
        const std::string_view text = uuid;
        const bool has_sensor = text.ends_with("-0100-000000000000");
        require(text.size() == 40 && text.starts_with("GPU-") &&
                    (has_sensor || text.ends_with("-0300-000000000000")),
                static_cast<CUresult>(6));
        *card = has_sensor ? card : nullptr;
    });
}

// nvmlFieldValue_t.
struct NvmlField {
    unsigned id, scope;
    std::array<long long, 2> times_us;
    int type, result;
    unsigned long long value;
};

WARPTUNE_ENTRY nvmlDeviceGetFieldValues(void* card, int count, NvmlField* field) {
    static std::chrono::steady_clock::time_point read_at;
    static std::uint64_t read_mj = 0;
    return enter(__func__, Needs::nothing, [&] {
        constexpr unsigned instant_power = 186, unsigned_type = 1;
        require(count == 1 && field->id == instant_power && field->scope == 0);
        const auto now = std::chrono::steady_clock::now();
        const std::uint64_t now_mj = driver().queue.energy_mj();
        const std::chrono::duration<double> passed = now - std::exchange(read_at, now);
        const double milliwatts =
            static_cast<double>(now_mj - std::exchange(read_mj, now_mj)) / passed.count();
        field->type = unsigned_type;
        field->result = card ? 0 : 3;
        field->value = static_cast<unsigned>(std::clamp(milliwatts, 1.0, 4e9));
    });
}

}  // namespace warptune::sim
