#include "db/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <tuple>

#include "db/names.hpp"

namespace warptune {
namespace {

// nvpmodel switches multiprocessors off on Xavier, Orin and Thor, which was sm_101 before CUDA 13.
// A MIG slice's count is its own.
bool has_power_gating(const Device& device) {
    return (device.arch == 72 || device.arch == 87 || device.arch == 101 || device.arch == 110) &&
           device.name.find("MIG") == std::string::npos;
}

// The driver calls every Orin "Orin", so only memory tells its modules apart. Their sizes go in doublings,
// less a few percent that the system keeps.
bool has_like_memory(const Device& a, const Device& b) {
    const auto [less, more] = std::minmax(a.memory_bytes, b.memory_bytes);
    return more - less < less / 4;
}

}  // namespace

std::string describe(const Device& device) {
    if (device.name.empty()) return fmt::format("sm_{}", device.arch);
    return fmt::format("{} (sm_{}{})", device.name, device.arch, device.replayed ? ", replayed" : "");
}

int device_distance(const Device& a, const Device& b) {
    if (a.arch != b.arch) return 3;
    if (a.name != b.name || a.replayed != b.replayed) return 2;
    if (a.multiprocessors == b.multiprocessors) return 0;
    return has_power_gating(a) && has_like_memory(a, b) ? 1 : 2;
}

std::string version_text(int version) {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

bool same_subject(const Run& a, const Run& b) {
    const auto key = [](const Subject& s) {
        return std::tie(s.source_hash, s.call_hash, s.name, s.input, s.cache, s.sizes);
    };
    return key(a.subject) == key(b.subject) && device_distance(a.device, b.device) == 0;
}

std::string utc_text(std::int64_t time_stamp_ms) {
    const std::time_t seconds = time_stamp_ms / 1000;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M UTC", &parts)};
}

std::string_view to_string(Status status) {
    return enum_name(status);
}

std::string_view to_string(CacheMode mode) {
    return enum_name(mode);
}

std::string_view to_string(Needs needs) {
    return enum_name(needs);
}

std::optional<std::int64_t> break_even_launches(const Winner& winner, double other_us) {
    const double saved_us = other_us - winner.time_us.value;
    if (!winner.conversion_us || !(saved_us > 0)) return std::nullopt;
    const double launches = std::ceil(*winner.conversion_us / saved_us);
    if (!(launches < 1e18)) return std::nullopt;
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(launches));
}

}  // namespace warptune
