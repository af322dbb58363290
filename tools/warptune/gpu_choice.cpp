#include "tools/warptune/gpu_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/units.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/device/gpu_bench.hpp"

namespace warptune {
namespace {

std::vector<std::vector<int>> gpus_by_kind(const std::vector<DeviceInfo>& devices) {
    std::vector<std::vector<int>> kinds;
    for (int ordinal = 0; ordinal < std::ssize(devices); ordinal++) {
        const auto same = std::ranges::find_if(kinds, [&](const std::vector<int>& kind) {
            return device_distance(devices[kind.front()].device, devices[ordinal].device) == 0;
        });
        (same == kinds.end() ? kinds.emplace_back() : *same).push_back(ordinal);
    }
    return kinds;
}

}  // namespace

// With no device at all this gives the first, whose bench says what is wrong.
std::vector<std::vector<int>> choose_gpus(const CommandLine& line, const Job* job) {
    if (line.text("device") == "all") {
        const std::vector<DeviceInfo> devices = list_devices().devices;
        if (!devices.empty()) return gpus_by_kind(devices);
    } else if (const auto ordinal = line.number("device", 0, 1023)) {
        return {{static_cast<int>(*ordinal)}};
    } else if (job && job->location().index_on_host > 0) {
        const std::size_t count = std::max<std::size_t>(list_devices().devices.size(), 1);
        return {{static_cast<int>(job->location().index_on_host % count)}};
    }
    return {{0}};
}

std::string gpu_name(int ordinal, const Job* job) {
    return fmt::format("GPU {}{}", ordinal, job ? " of " + job->name(job->rank()) : "");
}

std::string shares_text(const std::map<std::string, GpuShare>& gpus) {
    if (gpus.size() < 2) return "";
    Table table{{"", "measured", "the original there"}};
    table.reserve(gpus.size() + 1);
    for (const auto& [name, share] : gpus)
        table.push_back({name, std::to_string(share.measured),
                         share.why_lost.empty() ? time_text(share.original_us) : "lost"});
    return "\nThe search was shared, and the finals were on one GPU:\n" + table_text(table);
}

nlohmann::json shares_json(const std::map<std::string, GpuShare>& gpus) {
    nlohmann::json out = nlohmann::json::array();
    for (const auto& [name, share] : gpus)
        out.push_back(
            {{"name", name},
             {"measured", share.measured},
             {"original_us", share.measured > 0 ? nlohmann::json(share.original_us) : nlohmann::json()},
             {"lost", !share.why_lost.empty()}});
    return out;
}

}  // namespace warptune
