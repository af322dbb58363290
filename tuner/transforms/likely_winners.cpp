// Where a search of the derived knobs starts. Several of them pay only together, which no single step shows.
#include <algorithm>

#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_transposed_singly = 3;

// Sets each knob whose name starts so, and that has the value.
Scope with_value(Scope values, const std::vector<Knob>& knobs, std::string_view prefix, const Value& value) {
    for (const Knob& one : knobs)
        if (one.name.starts_with(prefix) && std::ranges::find(one.values, value) != one.values.end())
            values[one.name] = value;
    return values;
}

}  // namespace

std::vector<Scope> likely_winners(const std::vector<Knob>& derived) {
    const auto with = [&](const Scope& values, std::string_view prefix, const Value& value) {
        return with_value(values, derived, prefix, value);
    };
    const Scope fixed = with({}, knob::constants, "integers");
    const Scope promised = with(fixed, knob::restricted, true);
    const Scope unrolled = with(promised, "unroll.", 16);
    const Scope batched = with(promised, knob::items, 4);
    const Scope streamed = with(with(fixed, knob::items, 4), "load.", "cs");
    // Promising alignment gives wide loads, but costs those through the read-only cache.
    const Scope aligned = with(promised, knob::aligned, true);
    const Scope flat = with(with(aligned, knob::block[1], 1), knob::block[2], 1);
    std::vector<Scope> points{batched,
                              unrolled,
                              aligned,
                              with(aligned, "unroll.", 64),
                              with(batched, "unroll.", 16),
                              streamed,
                              with(with(aligned, knob::items, 4), knob::adjacent, true),
                              with(with(flat, knob::block[0], 128), "unroll.", 16),
                              with(with(flat, knob::block[0], 64), "unroll.", 32)};
    if (std::ranges::find(derived, knob::order, &Knob::name) != derived.end()) {
        const Scope turned = with(with(promised, knob::order, "yx"), knob::order, "yxz");
        points.push_back(with(with(with(turned, knob::block[0], 8), knob::block[1], 32), knob::block[2], 1));
    }
    std::size_t transposed = 0;
    // The last arrays in a signature are more often the tables.
    for (std::size_t k = derived.size(); k-- > 0;) {
        const std::string& name = derived[k].name;
        if (!name.starts_with("layout.") || transposed++ >= most_transposed_singly) continue;
        for (Scope values : {batched, unrolled, streamed}) {
            values[name] = "transposed";
            points.push_back(std::move(values));
        }
    }
    return points;
}

}  // namespace warptune
