#include "tuner/transforms/rewriter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/rewrite/hazards.hpp"
#include "tuner/transforms/trials.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {

Rewriter::Rewriter(const Problem& problem, const Original& original, const Target& target, Compiler& compiler,
                   const Variant& first, bool bit_identical, bool float_math)
    : problem_(problem), original_(original), target_(target), compiler_(compiler) {
    offer_.users = {replaced(problem.tuned.launch, as_replacements(original.bound.call.sizes)),
                    problem.first_values()};
    for (const LayoutSpec& layout : problem.layouts) offer_.users.relaid_buffers.insert(layout.buffer);
    offer_.bit_identical = bit_identical;
    offer_.float_math = float_math;
    const Survey& survey = survey_of(first);
    if (!offer_.allows("all derived knobs", survey.why_not_at_all)) return;
    offer_.must_round_alike = must_round_alike(*survey.conduct, original.bound.call);
    for (const auto& transform : survey.transforms) transform->offer(offer_);
    offer_.finish();
    offer_.allows("the knobs that need the kernel's syntax tree", survey.kernel->why_no_graph);
}

VariantDraft Rewriter::blank_draft(const KnownKernel& kernel, const Variant& base) const {
    return {kernel, base, evaluate(first_launch(base.route).launch, original_.tuned_scope)};
}

void Rewriter::make_survey(const Variant& base, Survey& survey) const {
    survey.why_not_at_all = why_not_rewritable(base.source.unit);
    if (!survey.why_not_at_all.empty()) return;
    std::optional<PtxFacts> facts = base.source.unit.fingerprint() == original_.source.unit.fingerprint()
                                        ? original_.facts
                                        : facts_of(compiler_, base.source, problem_.options, target_.arch);
    if (!facts) {
        survey.why_not_at_all = "it does not compile";
        return;
    }
    facts->ptx = {};
    survey.conduct = std::make_shared<Conduct>(facts->conduct);
    survey.kernel = std::make_unique<KnownKernel>(KnownKernel{base.source, first_launch(base.route).bindings,
                                                              original_.bound.call, target_, compiler_.info(),
                                                              problem_.options, std::move(*facts)});
    survey_arguments(*survey.kernel);
    survey.transforms = all_transforms(*survey.kernel);
    survey.why_not_at_all = run_trials(compiler_, blank_draft(*survey.kernel, base), survey.transforms);
}

const Rewriter::Survey& Rewriter::survey_of(const Variant& base) const {
    // A scalar that the original forwards, the same code may get computed from the user's knobs.
    std::string key = base.source.unit.fingerprint();
    for (const Binding& binding : first_launch(base.route).bindings)
        key += binding.kind == Binding::Kind::forward ? 'f' : '-';
    std::unique_lock lock(mutex_);
    Survey& survey = surveys_[key];
    lock.unlock();
    std::call_once(survey.once, [&] { make_survey(base, survey); });
    return survey;
}

bool Rewriter::asks_for_change(const Scope& values) const {
    return std::ranges::any_of(offer_.knobs,
                               [&](const Knob& knob) { return values.at(knob.name) != knob.values.front(); });
}

std::optional<Variant> Rewriter::apply(const Variant& base, const Scope& values) const {
    const Survey& survey = survey_of(base);
    if (!survey.why_not_at_all.empty()) return std::nullopt;
    VariantDraft draft = blank_draft(*survey.kernel, base);
    draft.variant.base_conduct = survey.conduct;
    draft.may_reorder_sums =
        !offer_.bit_identical && !must_round_alike(*survey.conduct, original_.bound.call);
    for (const auto& transform : survey.transforms) transform->apply(values, draft);
    // The offer was made for another kernel, if the user's knobs made this one.
    const bool rounds_otherwise =
        draft.variant.narrows_doubles || draft.variant.reorders_sums != base.reorders_sums;
    if (rounds_otherwise && must_round_alike(*survey.conduct, original_.bound.call)) return std::nullopt;
    return draft.finish();
}

}  // namespace warptune
