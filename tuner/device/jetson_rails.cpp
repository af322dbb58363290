// The INA3221 monitors of a Jetson. Each has three channels, which the two kernel drivers lay out as:
//   JetPack 4   ina3221x/1-0040/iio:device0/    rail_name_0, in_power0_input (mW)
//   later       ina3221/1-0040/hwmon/hwmon2/    in1_label, in1_input (mV), curr1_input (mA)
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>
#include <map>
#include <stdexcept>
#include <vector>

#include "core/text.hpp"
#include "tuner/device/meter.hpp"

namespace warptune {
namespace {

// By name. A rail's watts are the product of its files' numbers, each in thousandths.
using Rails = std::map<std::string, std::vector<std::filesystem::path>>;

// Each reading is a transfer over I2C, whose processor time the same rails pay for.
constexpr std::chrono::milliseconds rail_period{10};

std::string sysfs_value(const std::filesystem::path& file) {
    std::ifstream stream(file);
    if (!stream) {
        const int error = errno;
        throw std::runtime_error(fmt::format("{}: {}{}", file.string(), std::strerror(error),
                                             error == EACCES ? "; make it readable, or tune as root" : ""));
    }
    std::string line;
    std::getline(stream, line);
    return std::string(trimmed(line));
}

std::vector<std::filesystem::path> entries_in(const std::filesystem::path& folder) {
    std::error_code missing;
    return {std::filesystem::directory_iterator(folder, missing), std::filesystem::directory_iterator()};
}

Rails all_rails(const std::filesystem::path& drivers) {
    Rails rails;
    const auto add = [&](const std::filesystem::path& label, std::vector<std::filesystem::path> factors) {
        if (std::error_code missing; std::filesystem::exists(label, missing))
            rails.emplace(sysfs_value(label), std::move(factors));
    };
    for (int k = 0; k < 3; k++) {
        for (const std::filesystem::path& chip : entries_in(drivers / "ina3221x"))
            for (const std::filesystem::path& at : entries_in(chip))
                add(at / fmt::format("rail_name_{}", k), {at / fmt::format("in_power{}_input", k)});
        for (const std::filesystem::path& chip : entries_in(drivers / "ina3221"))
            for (const std::filesystem::path& at : entries_in(chip / "hwmon"))
                add(at / fmt::format("in{}_label", k + 1),
                    {at / fmt::format("in{}_input", k + 1), at / fmt::format("curr{}_input", k + 1)});
    }
    return rails;
}

// Those that cover the module, and no part of it twice.
Rails module_rails(Rails rails) {
    // NVIDIA's manual calls the Xavier NX's input 5V_IN.
    for (const char* input : {"VDD_IN", "POM_5V_IN", "5V_IN"})
        if (const auto found = rails.find(input); found != rails.end()) return {*found};
    rails.erase("NC");
    // An AGX Orin feeds its memory from this rail.
    if (rails.contains("VIN_SYS_5V0")) rails.erase("VDDQ_VDD2_1V8AO");
    return rails;
}

class RailMeter final : public Meter {
public:
    explicit RailMeter(Rails rails) : Meter(rail_period), rails_(std::move(rails)) {
        if (rails_.empty()) throw std::runtime_error("sysfs has no INA3221 power rails");
        if (watts() <= 0) throw std::runtime_error("the power rails read 0");
    }

    std::string name() const override {
        std::vector<std::string> names;
        for (const auto& rail : rails_) names.push_back(rail.first);
        return fmt::format("the Jetson's rail{} {}", names.size() > 1 ? "s" : "", fmt::join(names, " + "));
    }

private:
    double watts() const override {
        double total_w = 0;
        for (const auto& rail : rails_) {
            double product = 1;
            for (const std::filesystem::path& file : rail.second) {
                const auto thousandths = parse_number<int>(sysfs_value(file));
                if (!thousandths) throw std::runtime_error(file.string() + " gives no number");
                product *= *thousandths / 1000.0;
            }
            total_w += product;
        }
        return total_w;
    }

    Rails rails_;
};

}  // namespace

std::unique_ptr<Meter> open_jetson_rails(const std::filesystem::path& root) {
    return std::make_unique<RailMeter>(module_rails(all_rails(root / "sys/bus/i2c/drivers")));
}

}  // namespace warptune
