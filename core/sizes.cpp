#include "core/sizes.hpp"

#include <cmath>

namespace warptune {

std::optional<double> size_distance(const Scope& a, const Scope& b) {
    if (a.size() != b.size()) return std::nullopt;
    // An offset can be zero or negative.
    const auto scale = [](double size) { return std::copysign(std::log1p(std::fabs(size)), size); };
    double squares = 0;
    for (const auto& [name, size] : a) {
        const auto other = b.find(name);
        if (other == b.end()) return std::nullopt;
        if (size == other->second) continue;
        if (!size.is_number() || !other->second.is_number()) return std::nullopt;
        squares += std::pow(scale(size.as_float()) - scale(other->second.as_float()), 2);
    }
    return std::isfinite(squares) ? std::optional(std::sqrt(squares)) : std::nullopt;
}

std::string describe(const Scope& scope) {
    std::string text;
    for (const auto& [name, value] : scope) text += (text.empty() ? "" : ", ") + name + "=" + value.text();
    return text;
}

}  // namespace warptune
