// Promises that pointers are aligned, so that neighbouring accesses can merge. The launcher checks that they
// are.
#include <fmt/format.h>

#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

constexpr std::size_t assumed_align_bytes = 16;

class PromiseAlignment final : public Transform {
public:
    explicit PromiseAlignment(KnownKernel& kernel) {
        for (const KnownPointer& pointer : kernel.pointers) {
            const Buffer& buffer = pointer.buffer;
            const bool is_known =
                !pointer.is_field || (buffer.place == Buffer::Place::pointer && !pointer.reads.empty());
            if (can_assume(kernel) && is_known && !pointer.is_ordered &&
                buffer.element.align_bytes < assumed_align_bytes &&
                buffer.lead_bytes % assumed_align_bytes == 0)
                pointers_.push_back(&pointer);
        }
    }

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (const KnownPointer* pointer : pointers_)
            all.push_back({[pointer](VariantDraft& draft) { promise(*pointer, draft); },
                           [this, pointer] {
                               std::erase(pointers_, pointer);
                               return false;
                           }});
        return all;
    }

    void offer(Offer& offer) const override { offer.add_promise(knob::aligned, pointers_); }

    void apply(const Scope& values, VariantDraft& draft) const override {
        if (!chosen(values, knob::aligned, false).truthy()) return;
        for (const KnownPointer* pointer : pointers_)
            if (!draft.has_strategy(*pointer)) promise(*pointer, draft);
    }

private:
    static void promise(const KnownPointer& pointer, VariantDraft& draft) {
        ParameterDraft& parameter = draft.code.parameters[pointer.parameter];
        const std::string aligned =
            fmt::format("warptune::aligned<{}>({})", assumed_align_bytes, pointer.code);
        if (pointer.is_field) {
            draft.code.opening.push_back(fmt::format("{} = {};", pointer.code, aligned));
            parameter.is_assigned = true;
        } else {
            parameter.argument = aligned;
        }
        assume_aligned(draft.variant.route, pointer.buffer.name, assumed_align_bytes);
    }

    std::vector<const KnownPointer*> pointers_;
};

}  // namespace

std::unique_ptr<Transform> make_alignment(KnownKernel& kernel) {
    return std::make_unique<PromiseAlignment>(kernel);
}

}  // namespace warptune
