#include "tuner/loops/held.hpp"

#include <algorithm>

namespace warptune::loops {
namespace {

std::optional<syntax::CountedLoop> shape_if_used(const LoopFacts& facts, const Cell& cell) {
    const std::optional<syntax::CountedLoop> shape = counted_loop(facts.body().variables(), facts.loop());
    const bool is_used = std::ranges::any_of(
        cell.accesses, [&](const Access* access) { return facts.always_reaches(*access->node); });
    const bool can_test = shape && facts.is_steady(*shape->bound) &&
                          (!shape->first || facts.body().is_repeatable(*shape->first));
    return is_used && can_test && facts.can_name(cell) ? shape : std::nullopt;
}

// The code that reads the cell beforehand is a copy of the loop's, so it would find in memory what is in a
// register by then.
bool needs_any_of(const syntax::CountedLoop& shape, const Cell& cell, const Accesses& held) {
    return std::ranges::any_of(held, [&](const Access* access) {
        const Node& read = *access->node;
        return (shape.first && is_within(read, *shape.first)) || is_within(read, *shape.bound) ||
               (&read != &cell.node() && is_within(read, cell.node()));
    });
}

}  // namespace

std::vector<HeldCell> find_held_cells(const Body& body, Accesses taken,
                                      const std::function<bool(const Node&)>& may_hold) {
    std::vector<HeldCell> all;
    walk(body.root(), [&](const Node& loop) {
        if (!loop.is_loop || loop.form == Node::Form::other || !may_hold(loop)) return;
        // A `case` could lead into the loop, past what is put before it. A lambda may run at any time.
        for (const Node* around = &loop; around; around = body.parent(*around))
            if (around->form == Node::Form::switches || around->kind == Node::Kind::lambda) return;
        const LoopFacts facts(body, loop);
        for (const Cell& cell : facts.cells())
            if (cell.is_in_memory() && std::ranges::any_of(cell.accesses, &Access::reads))
                all.push_back({&loop, cell, shape_if_used(facts, cell)});
    });
    std::ranges::stable_sort(all, {}, [](const HeldCell& one) { return !one.shape; });
    std::vector<HeldCell> held;
    for (HeldCell& one : all) {
        if (std::ranges::find_first_of(one.cell.accesses, taken) != one.cell.accesses.end()) continue;
        std::ranges::copy(one.cell.accesses, std::back_inserter(taken));
        held.push_back(std::move(one));
    }
    for (HeldCell& one : held)
        if (one.shape && needs_any_of(*one.shape, one.cell, taken)) one.shape.reset();
    return held;
}

}  // namespace warptune::loops
