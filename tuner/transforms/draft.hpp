// A variant while the transformations work on it: its code and its route side by side, so that each change
// comes with what it assumes.
#pragma once

#include "core/steps.hpp"
#include "tuner/rewrite/built_ins.hpp"
#include "tuner/rewrite/kernel_draft.hpp"
#include "tuner/transforms/known_kernel.hpp"

namespace warptune {

using Extents = std::array<unsigned, 3>;

// What a read-only buffer is read through.
struct Accessor {
    const KnownPointer* pointer = nullptr;
    std::string type;      // "warptune::Input<float, warptune::cs>"
    std::string strategy;  // "cs", while it is no more than a load instruction
    std::string source;    // what it is made from, if that is not the pointer
    int braces = 0;        // around that
    bool is_plain = true;  // it makes ordinary loads
};

struct VariantDraft {
    VariantDraft(const KnownKernel& known, const Variant& base, const Geometry& launched);

    Step& step() { return first_launch(variant.route); }
    void add_parameter(const std::string& declaration, const Binding& binding);
    void hand_built_in(std::string_view name, const std::string& value);
    // For a trial: with the built-ins as arguments, a register that is still read is read by code that
    // nothing showed.
    void take_as_arguments(const BuiltInUses& uses);
    // Assumes the block that it is tuned with, and makes that the launch's.
    void pin_block();
    // The pointer's, which starts as a plain load.
    Accessor& accessor_of(const KnownPointer& pointer);
    // Whether the pointer is read otherwise than by plain loads.
    bool has_strategy(const KnownPointer& pointer) const;
    bool is_relaid(const std::string& buffer) const;

    // Says that floats are added or multiplied in another order, or that floats stand in for doubles. The
    // variant is then judged by the original's own rounding error, and is labelled wherever it is shown.
    void reorder_sums() { variant.reorders_sums = true; }
    void narrow_doubles() { variant.narrows_doubles = true; }

    // Either of these ends the draft.
    KernelSource write();
    // Nothing if there is no change.
    std::optional<Variant> finish();

    const KnownKernel& kernel;
    Variant variant;
    KernelDraft code;
    Geometry written;                           // the launch that the body sees
    bool is_regridded = false;                  // that is not the base's
    bool runs_grid_loop_once = false;           // it gives each thread one turn of its grid-stride loop
    Extents block;                              // the physical block's threads along each of the base's axes
    unsigned items = 1;                         // of the base's threads that each physical one runs
    std::map<std::string, Accessor> accessors;  // by buffer
    bool needs_distinct_buffers;
    bool is_block_pinned = false;
    bool may_reorder_sums = false;
    // Each makes a further launch out of a copy of the finished one.
    std::vector<std::function<void(Step&)>> relaunches;
};

void read_as_texture(const KnownPointer& pointer, VariantDraft& draft);

// "warptune::Input<float, warptune::cs>".
std::string input_type(const KnownPointer& pointer, const std::string& strategy);

// As C++.
std::string literal_of(const KnownScalar& known);

inline Expression length_of(const Buffer& buffer) {
    return Expression::parse(buffer.name + ".length");
}

}  // namespace warptune
