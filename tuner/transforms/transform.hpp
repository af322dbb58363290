// What a transformation is, and the list of them all.
#pragma once

#include <memory>

#include "search/space.hpp"
#include "tuner/transforms/draft.hpp"
#include "tuner/transforms/knob_names.hpp"
#include "tuner/transforms/proposal.hpp"

namespace warptune {

// The knobs that are derived from a kernel.
struct Offer {
    // What the user's own knobs do.
    struct Users {
        Launch launch;
        Scope first_values;
        std::set<std::string> relaid_buffers;
    };

    Users users;
    bool bit_identical = false;
    bool float_math = false;        // the user allows floats in place of doubles
    bool must_round_alike = false;  // some output is compared exactly, and depends on floats

    std::vector<Knob> knobs;  // each one's first value leaves the kernel as it is
    std::vector<Expression> constraints;
    Expression is_relaid{Value(false)};
    std::string is_staged;  // a condition; empty if no buffer can be
    std::vector<std::string> notes;
    std::vector<Proposal> proposals;
    std::vector<std::pair<std::string, std::string>> holds;
    std::vector<std::string> many_items_if;
    bool may_round_otherwise = false;

    // Notes the reason, if there is one.
    bool allows(const std::string& what, const std::string& why_not);
    // The same for knobs, or values, that call VariantDraft::reorder_sums or narrow_doubles.
    bool allows_reordering(const std::string& what);
    bool allows_narrowing(const std::string& what);
    // Where the search may start, the best guess first. A value that the space lacks is ignored.
    void propose(std::vector<Bottleneck> removes, Scope values);
    // Unless it has only one value.
    void add(const std::string& name, std::vector<Value> values);
    const Knob* find(const std::string& name) const;
    // Gives a knob one more value, and first adds the knob with `first` if it is not there.
    void add_value(const std::string& name, const Value& first, const Value& value);
    void require(const std::string& condition);
    // While the condition is true, the knob stays at its first value, though it may be offered only later. A
    // name that ends in a dot stands for all that begin so.
    void hold(const std::string& condition, const std::string& name) { holds.emplace_back(condition, name); }
    // A thread may have 16 items where this condition is true, or another that was given.
    void allow_16_items(const std::string& condition) { many_items_if.push_back(condition); }
    // Makes constraints of both, once all knobs are there.
    void finish();
    // A knob that promises something of these pointers, which does nothing for one that has a load strategy.
    void add_promise(const std::string& name, const std::vector<const KnownPointer*>& pointers);
};

// The knob's value, or `otherwise` where it was not offered.
Value chosen(const Scope& values, const std::string& name, const Value& otherwise);

// Tokens and trees can mislead, so what seems legal is confirmed by compiling it.
struct TrialEdit {
    std::function<void(VariantDraft&)> edit;
    // Called when that does not compile, so that `edit` does less. Returns whether to try again.
    std::function<bool()> back_off;
    // If there is one, this gets what the PTX proves of a kernel that has no other trial's edit.
    std::function<void(const PtxFacts&)> inspect;
};

// One kind of change, as far as it is legal for one kernel. After its trials it is safe to share between
// threads.
class Transform {
public:
    virtual ~Transform() = default;

    virtual std::vector<TrialEdit> trials() { return {}; }
    virtual void offer(Offer& offer) const = 0;
    // Edits the code, and adds the checks that a call must pass for it. The values may come from the offer
    // for another kernel, which the user's knobs made: what is not legal for this one has no effect.
    virtual void apply(const Scope& values, VariantDraft& draft) const = 0;
};

using Transforms = std::vector<std::unique_ptr<Transform>>;

// In the order in which they offer and apply. The kernel must outlive them.
Transforms all_transforms(KnownKernel& kernel);

std::unique_ptr<Transform> make_grid(KnownKernel& kernel);
std::unique_ptr<Transform> make_atomics(KnownKernel& kernel);
std::unique_ptr<Transform> make_division(KnownKernel& kernel);
std::unique_ptr<Transform> make_float_math(KnownKernel& kernel);
std::unique_ptr<Transform> make_thread_mapping(KnownKernel& kernel);
std::unique_ptr<Transform> make_spread(KnownKernel& kernel);
std::unique_ptr<Transform> make_loads(KnownKernel& kernel);
std::unique_ptr<Transform> make_transposing(KnownKernel& kernel);
std::unique_ptr<Transform> make_struct_of_arrays(KnownKernel& kernel);
std::unique_ptr<Transform> make_wide_accesses(KnownKernel& kernel);
std::unique_ptr<Transform> make_staging(KnownKernel& kernel);
std::unique_ptr<Transform> make_tables(KnownKernel& kernel);
std::unique_ptr<Transform> make_padding(KnownKernel& kernel);
std::unique_ptr<Transform> make_blocks(KnownKernel& kernel);
std::unique_ptr<Transform> make_carveout(KnownKernel& kernel);
std::unique_ptr<Transform> make_restrict(KnownKernel& kernel);
std::unique_ptr<Transform> make_alignment(KnownKernel& kernel);
std::unique_ptr<Transform> make_constants(KnownKernel& kernel);
std::unique_ptr<Transform> make_unrolling(KnownKernel& kernel);
std::unique_ptr<Transform> make_launch_bounds(KnownKernel& kernel);

// Values that differ from the first ones. The extras are dropped as far as constraints require.
struct Guess {
    Scope values;
    Scope extras;
};

// Configurations that are often good, best guesses first, for an original with those bottlenecks.
std::vector<Guess> likely_winners(const Offer& offer, const std::vector<Bottleneck>& found);

}  // namespace warptune
