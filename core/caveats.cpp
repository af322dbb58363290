#include "core/caveats.hpp"

#include <fmt/format.h>

#include "core/arguments.hpp"
#include "core/checks.hpp"

namespace warptune {

std::string other_scalars_text(const Plan& plan) {
    const std::vector<std::string> fixed = fixed_scalars(plan);
    if (fixed.empty()) return "";
    const Route* general = general_route(plan);
    const std::string otherwise =
        !general ? plan.layouts.empty() ? "the original runs, and nothing is gained" : "it cannot run"
        : general->speedup
            ? fmt::format("a general variant runs, which gained {:.2f}x ({:.2f} to {:.2f})",
                          general->speedup->value, general->speedup->low, general->speedup->high)
            : "a general variant runs, whose gain was not measured";
    return fmt::format("It is only for the tuned value{} of {}. With another, {}.",
                       fixed.size() > 1 ? "s" : "", fmt::join(fixed, ", "), otherwise);
}

std::vector<std::string> variation_texts(const Plan& plan) {
    std::vector<std::string> texts;
    std::map<std::size_t, std::vector<std::string>> lists;
    for (const auto& [name, variation] : plan.variations) {
        if (variation.record_bytes != 0)
            lists[variation.list].push_back(fmt::format("{} bytes of '{}'", variation.record_bytes, name));
        else
            texts.push_back(fmt::format(
                "'{}' was compared to a tolerance of {:.2g}, taken from how the original's own atomics vary.",
                name, variation.tolerance));
    }
    for (const auto& [name, tolerance] : plan.rounding_tolerances)
        texts.push_back(fmt::format(
            "'{}' was compared to a tolerance of {:.2g}, taken from the original's own rounding error.", name,
            tolerance));
    for (const auto& [list, parts] : lists)
        texts.push_back(
            fmt::format("Records of {} were compared in any order, since atomics decide their places.",
                        fmt::join(parts, " and ")));
    return texts;
}

}  // namespace warptune
