// Quantities as people read and write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warptune {

std::string bytes_text(std::uint64_t bytes);  // "2.13 GiB"
std::string time_text(double time_us);        // "75.3 us", "25.9 ms"

// The unit, and the decimals in it, that give an energy three digits.
struct EnergyUnit {
    std::string_view name;
    double joules = 1;
    int decimals = 0;
};
EnergyUnit energy_unit(double joules);
std::string energy_text(double joules);  // "41.2 mJ"

// "500ms", "2s", "1.5m", "1h". Nothing for anything else, a bare number included.
std::optional<double> parse_seconds(std::string_view text);
// "2.5GiB", "512M", "4096". The units are powers of 1024.
std::optional<std::uint64_t> parse_bytes(std::string_view text);

}  // namespace warptune
