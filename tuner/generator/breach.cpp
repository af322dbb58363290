#include "tuner/generator/breach.hpp"

#include <fmt/format.h>

#include "core/steps.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {

std::optional<std::string> find_breach(const Variant& variant, const Step& step, const Conduct& conduct,
                                       const Call& call) {
    if (!variant.base_conduct) return std::nullopt;
    // A further kernel was made from none, so all that it does is new.
    const bool is_further = !step.entry.name.empty();
    const Conduct nothing;
    const Conduct& base = is_further ? nothing : *variant.base_conduct;
    const std::vector<Binding>& bindings = step.bindings;
    for (std::size_t index = 0; index < bindings.size(); index++)
        for (const Buffer& buffer : call.buffers) {
            if (!passes_parameter(bindings[index]) || buffer.place == Buffer::Place::symbol ||
                buffer.parameter != bindings[index].parameter)
                continue;
            const auto is_new = [&](std::set<PointerPlace> Conduct::*places) {
                const PointerPlace place{index, buffer.offset_bytes};
                return (conduct.*places).contains(place) && !(base.*places).contains(place);
            };
            if (buffer.read_only && is_new(&Conduct::written))
                return fmt::format("as compiled, it may write '{}', which the original only reads",
                                   buffer.name);
            if (!buffer.read_only && is_new(&Conduct::read_as_constant) &&
                (!is_further || is_new(&Conduct::written)))
                return fmt::format(
                    "as compiled, it reads '{}' through the read-only cache, and would miss its own writes",
                    buffer.name);
        }
    const std::optional<std::string> change = rounding_change(base, conduct);
    if (change && must_round_alike(*variant.base_conduct, call))
        return "as compiled, it may round differently: " + *change;
    return std::nullopt;
}

}  // namespace warptune
