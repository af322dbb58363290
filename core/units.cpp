#include "core/units.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>

#include "core/text.hpp"

namespace warptune {
namespace {

// A positive number and one of the units, in either case.
std::optional<double> parse_quantity(std::string_view text, const std::map<std::string, double>& units) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string unit = lower_case(trimmed(text.substr(end - text.data())));
    if (error != std::errc() || !units.contains(unit) || !(number > 0 && number * units.at(unit) < 1e15))
        return std::nullopt;
    return number * units.at(unit);
}

}  // namespace

std::string bytes_text(std::uint64_t bytes) {
    auto amount = static_cast<double>(bytes);
    for (const char* unit : {"bytes", "KiB", "MiB", "GiB"}) {
        if (amount < 1024) return fmt::format("{:.{}g} {}", amount, amount < 999.5 ? 3 : 4, unit);
        amount /= 1024;
    }
    return fmt::format("{:.3g} TiB", amount);
}

std::string time_text(double time_us) {
    if (time_us >= 1e7) return fmt::format("{:.1f} s", time_us / 1e6);
    if (time_us >= 1e4) return fmt::format("{:.1f} ms", time_us / 1e3);
    return fmt::format("{:.{}f} us", time_us, time_us < 10 ? 2 : time_us < 1000 ? 1 : 0);
}

EnergyUnit energy_unit(double joules) {
    EnergyUnit unit = joules >= 1      ? EnergyUnit{"J", 1}
                      : joules >= 1e-3 ? EnergyUnit{"mJ", 1e-3}
                                       : EnergyUnit{"uJ", 1e-6};
    unit.decimals = joules < 10 * unit.joules ? 2 : joules < 100 * unit.joules ? 1 : 0;
    return unit;
}

std::string energy_text(double joules) {
    const EnergyUnit unit = energy_unit(joules);
    return fmt::format("{:.{}f} {}", joules / unit.joules, unit.decimals, unit.name);
}

std::optional<double> parse_seconds(std::string_view text) {
    return parse_quantity(text, {{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
    std::map<std::string, double> units{{"", 1}, {"b", 1}};
    double factor = 1;
    for (const std::string prefix : {"k", "m", "g", "t"}) {
        factor *= 1024;
        units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = factor;
    }
    const std::optional<double> bytes = parse_quantity(text, units);
    return bytes >= 1 ? std::optional(static_cast<std::uint64_t>(*bytes)) : std::nullopt;
}

}  // namespace warptune
