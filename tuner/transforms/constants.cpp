// Compiles in the values of scalar arguments, of their fields, and of blockDim. The launcher checks each.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

class FixScalars final : public Transform {
public:
    explicit FixScalars(KnownKernel& kernel)
        : kernel_(kernel), can_fix_block_(contains_token(kernel.unit().kernel_parts().body, "blockDim"_id)) {}

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        if (!kernel_.scalars.empty())
            all.push_back({[this](VariantDraft& draft) {
                               for (const KnownScalar& known : kernel_.scalars) fix(known, draft);
                           },
                           [this] {
                               why_not_ = "one of its scalars cannot be assigned to";
                               return false;
                           }});
        if (can_fix_block_) all.push_back({fix_block, [this] { return can_fix_block_ = false; }});
        return all;
    }

    void offer(Offer& offer) const override {
        if (!offer.allows("scalars as constants", why_not_)) return;
        std::vector<KnownScalar> steady = kernel_.scalars;
        std::erase_if(steady, [&](const KnownScalar& known) {
            return !offer.allows(fmt::format("'{}' as a constant", known.name),
                                 known.varies ? "it changes from launch to launch" : "");
        });
        const auto floats = std::ranges::count_if(steady, is_float, &KnownScalar::scalar);
        std::vector<Value> values{"none"};
        if (floats < std::ssize(steady)) values.emplace_back("integers");
        if (floats > 0 &&
            offer.allows("floats as constants", offer.bit_identical ? "they can change rounding" : ""))
            values.emplace_back("all");
        offer.add(knob::constants, values);
        // With sizes unknown, so many spaced items share few loads, and can take ten seconds to compile.
        if (offer.find(knob::spacing) && std::ranges::count(values, Value("integers")) > 0)
            offer.require(fmt::format("{} != 'none' or {} == 0 or {} < 16", knob::constants, knob::spacing,
                                      knob::items));
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        const std::string which = chosen(values, knob::constants, "none").as_string();
        if (which == "none" || !why_not_.empty()) return;
        for (const KnownScalar& known : kernel_.scalars)
            if (!known.varies && (!is_float(known.scalar) || which == "all")) fix(known, draft);
        if (can_fix_block_) fix_block(draft);
    }

private:
    static void fix(const KnownScalar& known, VariantDraft& draft) {
        const std::string literal = draft.code.literals[known.code] = literal_of(known);
        ParameterDraft& parameter = draft.code.parameters[known.parameter];
        if (known.is_field) {
            draft.code.opening.push_back(fmt::format("warptune::fix({}, {});", known.code, literal));
            parameter.is_assigned = true;
        } else {
            parameter.argument = known.needs_cast ? fmt::format("decltype({})({})", known.code, literal)
                                                  : fmt::format("/* {} */ {}", known.code, literal);
        }
        assume_equal(draft.variant.route, Expression::parse(known.name), Expression(known.value));
        draft.variant.fixes_scalars = true;
    }

    static void fix_block(VariantDraft& draft) {
        const Extents& block = draft.written.block;
        draft.hand_built_in("blockDim", fmt::format("make_uint3({}, {}, {})", block[0], block[1], block[2]));
        draft.pin_block();
    }

    const KnownKernel& kernel_;
    std::string why_not_;
    bool can_fix_block_;
};

}  // namespace

std::unique_ptr<Transform> make_constants(KnownKernel& kernel) {
    return std::make_unique<FixScalars>(kernel);
}

}  // namespace warptune
