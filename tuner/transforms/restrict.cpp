// Adds __restrict__ to pointer parameters. That is legal where the PTX proves that one is only read, and
// where the launcher finds that nothing written overlaps it.
#include <fmt/format.h>

#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

std::string restricted_parameter(TokenSpan tokens, const Token* name) {
    const auto at = static_cast<std::size_t>(std::ranges::find(tokens, name) - tokens.begin());
    const std::string type = spell(tokens.first(at));
    if (id_at(tokens, at + 1) != "["_id)
        return fmt::format("{} __restrict__ {}", type, spell(tokens.subspan(at)));
    const std::string bounds = spell(tokens.subspan(skip_group(tokens, at + 1)));
    return bounds.empty() ? fmt::format("{}* __restrict__ {}", type, name->text())
                          : fmt::format("{} (*__restrict__ {}){}", type, name->text(), bounds);
}

class Restrict final : public Transform {
public:
    explicit Restrict(KnownKernel& kernel) : parameters_(kernel.unit().kernel_parts().parameters) {
        for (const KnownPointer& pointer : kernel.pointers) {
            const TokenSpan declared = parameters_[pointer.parameter].tokens;
            const bool has_it =
                contains_token(declared, "__restrict__"_id) || contains_token(declared, "__restrict"_id);
            if (pointer.why_not_read_only.empty() && !pointer.is_field && !has_it)
                pointers_.push_back(&pointer);
        }
    }

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (const KnownPointer* pointer : pointers_)
            all.push_back({[this, pointer](VariantDraft& draft) { promise(*pointer, draft); },
                           [this, pointer] {
                               std::erase(pointers_, pointer);
                               refused_.push_back(pointer->buffer.name);
                               return false;
                           }});
        return all;
    }

    void offer(Offer& offer) const override {
        for (const std::string& name : refused_)
            offer.allows(fmt::format("__restrict__ for '{}'", name), "its declaration cannot take it");
        offer.add_promise(knob::restricted, pointers_);
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        if (!chosen(values, knob::restricted, false).truthy()) return;
        for (const KnownPointer* pointer : pointers_)
            if (!draft.has_strategy(*pointer)) promise(*pointer, draft);
    }

private:
    void promise(const KnownPointer& pointer, VariantDraft& draft) const {
        const KernelParameter& parameter = parameters_[pointer.parameter];
        draft.code.parameters[pointer.parameter].in_kernel =
            restricted_parameter(bare_parameter(parameter), parameter.name);
        draft.needs_distinct_buffers = true;
    }

    std::vector<KernelParameter> parameters_;
    std::vector<const KnownPointer*> pointers_;
    std::vector<std::string> refused_;
};

}  // namespace

std::unique_ptr<Transform> make_restrict(KnownKernel& kernel) {
    return std::make_unique<Restrict>(kernel);
}

}  // namespace warptune
