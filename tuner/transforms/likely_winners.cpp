// Where a search of the derived knobs starts. Several of them pay only together, which no single step shows.
#include <algorithm>
#include <map>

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

Scope with_promises(const std::vector<Knob>& knobs) {
    return with_value(with_value({}, knobs, knob::constants, "integers"), knobs, knob::restricted, true);
}

// Those that suit any kernel whose threads are independent.
std::vector<Scope> common_guesses(const std::vector<Knob>& derived) {
    const auto with = [&](const Scope& values, std::string_view prefix, const Value& value) {
        return with_value(values, derived, prefix, value);
    };
    const Scope fixed = with({}, knob::constants, "integers");
    const Scope promised = with_promises(derived);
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

// The place among those found of the dearest that it removes; one past them if there is none.
std::size_t urgency(const Proposal& proposal, const std::vector<Bottleneck>& found) {
    return std::ranges::find_first_of(found, proposal.removes) - found.begin();
}

Scope joined(Scope values, Scope others) {
    values.merge(others);
    return values;
}

}  // namespace

std::vector<Guess> likely_winners(const Offer& offer, const std::vector<Bottleneck>& found) {
    // A first guess at the second bottleneck is as good as the third at the first.
    constexpr std::size_t turns_a_bottleneck = 2;
    constexpr std::size_t turns_until_bare = 4;
    const std::size_t unfounded_turn = found.empty() ? 0 : turns_a_bottleneck * found.size() + 1;
    const Scope promised = with_promises(offer.knobs);
    std::multimap<std::size_t, Guess> by_turn;
    std::map<std::vector<Bottleneck>, std::size_t> earlier;
    std::map<std::size_t, const Proposal*> leaders;  // by urgency
    for (const Proposal& proposal : offer.proposals) {
        const std::size_t rank = urgency(proposal, found);
        const std::size_t turn =
            (rank < found.size() ? turns_a_bottleneck * rank : unfounded_turn) + earlier[proposal.removes]++;
        by_turn.emplace(turn, Guess{proposal.values, promised});
        by_turn.emplace(turn + turns_until_bare, Guess{proposal.values});
        if (rank < found.size()) leaders.try_emplace(rank, &proposal);
    }
    // Removing one bottleneck may gain nothing until the other is gone too.
    if (leaders.size() > 1) {
        const Scope& second = std::next(leaders.begin())->second->values;
        by_turn.emplace(1, Guess{leaders.begin()->second->values, joined(second, promised)});
    }
    std::size_t turn = offer.proposals.empty() ? 0 : unfounded_turn;
    for (Scope& values : common_guesses(offer.knobs)) by_turn.emplace(turn++, Guess{std::move(values)});

    std::vector<Guess> guesses;
    guesses.reserve(by_turn.size());
    for (auto& entry : by_turn) guesses.push_back(std::move(entry.second));
    return guesses;
}

}  // namespace warptune
