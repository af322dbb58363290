// Divides by a scalar argument, or by a value that is made of those, through a multiplier that the launcher
// works out for each call. The launcher checks that the divisor is from 1 to 2^31.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/transforms/launch_value.hpp"
#include "tuner/transforms/transform.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_multipliers = 16;

bool is_division(std::string_view sign) {
    return sign == "/" || sign == "%" || sign == "/=" || sign == "%=";
}

bool may_divide_by_argument(const KnownKernel& kernel) {
    const auto divides = [](const Declaration& declaration) {
        const TokenSpan code = declaration.expanded;
        for (std::size_t at = 0; at + 1 < code.size() && !declaration.is_library; at++)
            if (is_division(code[at]->text()) && (code[at + 1]->is_word() || code[at + 1]->id == "("_id))
                return true;
        return false;
    };
    return !std::ranges::all_of(kernel.scalars, is_float, &KnownScalar::scalar) &&
           std::ranges::any_of(kernel.unit().declarations(), divides);
}

class MultiplyForDivision final : public Transform {
public:
    explicit MultiplyForDivision(KnownKernel& kernel) : kernel_(kernel) {
        if (!may_divide_by_argument(kernel) || !kernel.read_graph()) return;
        const KernelTree tree(kernel);
        for (const TreeSite site :
             tree.editable([&](TreeSite one) { return divides_integers(tree, *one.node); }))
            add(tree, site.at(site.node->children[1]));
    }

    std::vector<TrialEdit> trials() override {
        std::vector<TrialEdit> all;
        for (Divisor& divisor : divisors_)
            all.push_back({[&](VariantDraft& draft) { multiply(divisor, draft); },
                           [&] { return divisor.compiles = false; }});
        return all;
    }

    void offer(Offer& offer) const override {
        bool has_any = false, has_varying = false;
        for (const Divisor& divisor : divisors_) {
            if (!offer.allows("a multiplier for the division by " + divisor.launch.value.text(),
                              divisor.compiles ? "" : "it does not compile in another form"))
                continue;
            has_any = true;
            for (const KnownScalar& known : kernel_.scalars)
                has_varying |= known.varies && divisor.launch.scalars.contains(known.code);
        }
        if (!has_any) return;
        offer.add(knob::multiply, {false, true});
        if (!has_varying && offer.find(knob::constants))
            offer.hold(fmt::format("{} != 'none'", knob::constants), knob::multiply);
        offer.propose({Bottleneck::division}, {{knob::multiply, true}});
        offer.propose({Bottleneck::division},
                      {{knob::multiply, true}, {knob::restricted, true}, {knob::items, 4}});
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        if (!chosen(values, knob::multiply, false).truthy()) return;
        const auto is_compiled_in = [&](const std::string& code) {
            return draft.code.literals.contains(code);
        };
        for (const Divisor& divisor : divisors_)
            if (divisor.compiles && !std::ranges::all_of(divisor.launch.scalars, is_compiled_in))
                multiply(divisor, draft);
    }

private:
    struct Divisor {
        LaunchValue launch;
        std::string multiplier;  // the name of its parameter
        std::vector<CodeEdit> edits;
        bool compiles = true;
    };

    // An object that converts to an integer might have an operator of its own for a warptune::Divisor.
    static bool divides_integers(const KernelTree& tree, const syntax::Node& node) {
        if (node.kind != syntax::Node::Kind::binary || !is_division(node.text) || !node.is_written)
            return false;
        const syntax::Node& dividend = stripped(node.children[0]);
        const bool is_object =
            dividend.kind == syntax::Node::Kind::call && dividend.text.find("operator ") != std::string::npos;
        // `/=` binds a reference to it, which claims its type's alignment.
        bool is_packed = dividend.is_packed;
        if (is_assignment(node))
            walk(dividend, [&](const syntax::Node& part) {
                is_packed |= part.is_packed || part.kind == syntax::Node::Kind::other;
            });
        return !is_object && !is_packed && is_integer(tree.type_of(node.children[0])) &&
               node.children[1].is_written && tree.type_of(node.children[1]).size_bytes >= 4;
    }

    void add(const KernelTree& tree, TreeSite site) {
        std::optional<LaunchValue> launch = launch_value(tree, site);
        if (!launch || launch->value.constant()) return;
        launch->conditions.push_back(formula("1 <= divisor <= 2147483648", {{"divisor", launch->value}}));
        if (!hold_when_tuned(launch->conditions, kernel_.tuned_scope)) return;
        auto known =
            std::ranges::find(divisors_, launch->value, [](const Divisor& one) { return one.launch.value; });
        if (known == divisors_.end()) {
            if (divisors_.size() == most_multipliers) return;
            const std::string name = fmt::format("multiplier{}", divisors_.size() + 1);
            known = divisors_.insert(
                known, {{launch->value, {}, launch->scalars}, unused_name(kernel_.unit(), name)});
        }
        std::ranges::move(launch->conditions, std::back_inserter(known->launch.conditions));
        const syntax::Type& type = tree.graph().tree().types[tree.type_of(*site.node).bare];
        known->edits.push_back({site.activation,
                                site.node->begin,
                                site.node->end,
                                fmt::format("warptune::divisor<{}>(", type.spelling),
                                fmt::format(", {})", known->multiplier),
                                false,
                                {known->multiplier}});
    }

    static void multiply(const Divisor& divisor, VariantDraft& draft) {
        for (const Expression& condition : divisor.launch.conditions) assume(draft.variant.route, condition);
        draft.add_parameter(
            "unsigned long long " + divisor.multiplier,
            {.kind = Binding::Kind::computed,
             .scalar = Scalar::u64,
             .value = formula("9223372036854775807 // divisor", {{"divisor", divisor.launch.value}})});
        draft.code.handed.push_back({divisor.multiplier, "const unsigned long long", divisor.multiplier});
        std::ranges::copy(divisor.edits, std::back_inserter(draft.code.edits));
    }

    const KnownKernel& kernel_;
    std::vector<Divisor> divisors_;
};

}  // namespace

std::unique_ptr<Transform> make_division(KnownKernel& kernel) {
    return std::make_unique<MultiplyForDivision>(kernel);
}

}  // namespace warptune
