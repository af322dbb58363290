#include "tuner/transforms/transform.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace warptune {
namespace {

std::string why_rounding_must_stay(const Offer& offer) {
    if (offer.bit_identical) return "it changes how floats round, which --bit-identical rules out";
    if (!offer.must_round_alike) return "";
    return "it changes how floats round, and an output that depends on them must match exactly";
}

}  // namespace

Transforms all_transforms(KnownKernel& kernel) {
    Transforms all;
    for (const auto make :
         {make_grid,          make_atomics,   make_thread_mapping, make_spread,     make_loads,
          make_transposing,   make_tables,    make_padding,        make_blocks,     make_restrict,
          make_alignment,     make_constants, make_division,       make_float_math, make_struct_of_arrays,
          make_wide_accesses, make_staging,   make_carveout,       make_unrolling,  make_launch_bounds})
        all.push_back(make(kernel));
    return all;
}

bool Offer::allows(const std::string& what, const std::string& why_not) {
    if (!why_not.empty()) notes.push_back(fmt::format("left out {}: {}", what, why_not));
    return why_not.empty();
}

bool Offer::allows_reordering(const std::string& what) {
    if (!allows(what, why_rounding_must_stay(*this))) return false;
    may_round_otherwise = true;
    return true;
}

bool Offer::allows_narrowing(const std::string& what) {
    return allows(what, why_rounding_must_stay(*this)) &&
           allows(what, float_math ? "" : "it rounds more coarsely; --float-math allows that") &&
           allows_reordering(what);
}

void Offer::propose(std::vector<Bottleneck> removes, Scope values) {
    proposals.push_back({std::move(removes), std::move(values)});
}

void Offer::add(const std::string& name, std::vector<Value> values) {
    if (values.size() > 1) knobs.push_back({name, std::move(values)});
}

const Knob* Offer::find(const std::string& name) const {
    const auto found = std::ranges::find(knobs, name, &Knob::name);
    return found == knobs.end() ? nullptr : &*found;
}

void Offer::add_value(const std::string& name, const Value& first, const Value& value) {
    const auto found = std::ranges::find(knobs, name, &Knob::name);
    if (found == knobs.end()) return add(name, {first, value});
    found->values.push_back(value);
}

void Offer::require(const std::string& condition) {
    constraints.push_back(Expression::parse(condition));
}

void Offer::finish() {
    if (!many_items_if.empty()) {
        add_value(knob::items, 1, 16);
        require(
            fmt::format("{} or {} < 16", fmt::join(std::exchange(many_items_if, {}), " or "), knob::items));
    }
    for (const auto& [condition, name] : std::exchange(holds, {}))
        for (const Knob& one : knobs)
            if (name.ends_with('.') ? one.name.starts_with(name) : one.name == name)
                require(fmt::format("not ({}) or {} == {}", condition, one.name, one.values.front().repr()));
}

void Offer::add_promise(const std::string& name, const std::vector<const KnownPointer*>& pointers) {
    if (pointers.empty()) return;
    add(name, {false, true});
    std::string matters = "not " + name;
    for (const KnownPointer* pointer : pointers) {
        const std::string load = knob::load(pointer->buffer.name);
        if (!find(load)) return;
        matters += fmt::format(" or {} == 'plain'", load);
    }
    require(matters);
}

Value chosen(const Scope& values, const std::string& name, const Value& otherwise) {
    const auto found = values.find(name);
    return found == values.end() ? otherwise : found->second;
}

}  // namespace warptune
