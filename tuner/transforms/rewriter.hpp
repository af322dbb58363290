// Applies the derived knobs of a configuration to the variant that the user's own knobs give.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "tuner/transforms/transform.hpp"
#include "tuner/variant/original.hpp"
#include "tuner/variant/variant.hpp"

namespace warptune {

// Safe to share between threads if the compiler is.
class Rewriter {
public:
    // `first` has the first values of the user's knobs. The problem and the original must outlive this.
    Rewriter(const Problem& problem, const Original& original, const Target& target, Compiler& compiler,
             const Variant& first, bool bit_identical, bool float_math);

    const Offer& offer() const { return offer_; }

    bool asks_for_change(const Scope& values) const;
    // Nothing if the values change nothing. What is unsafe for this base's code has no effect.
    std::optional<Variant> apply(const Variant& base, const Scope& values) const;

private:
    struct Survey {
        std::once_flag once;
        std::string why_not_at_all;
        std::unique_ptr<KnownKernel> kernel;
        std::shared_ptr<const Conduct> conduct;
        Transforms transforms;
    };

    const Survey& survey_of(const Variant& base) const;
    void make_survey(const Variant& base, Survey& survey) const;
    VariantDraft blank_draft(const KnownKernel& kernel, const Variant& base) const;

    const Problem& problem_;
    const Original& original_;
    Target target_;
    Compiler& compiler_;
    Offer offer_;

    mutable std::mutex mutex_;
    mutable std::map<std::string, Survey> surveys_;  // by code and bindings
};

}  // namespace warptune
