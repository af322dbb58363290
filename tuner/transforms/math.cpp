// Computes in float what is double only by accident: through a constant such as 0.5, or a function such as
// pow, on the way from floats to a float. That rounds more coarsely, so it is always named and made only on
// request.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/transforms/kernel_tree.hpp"
#include "tuner/transforms/transform.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_named_lines = 4;

bool is_real_of(const KernelTree& tree, const syntax::Node& node, std::size_t size_bytes) {
    return node.type != syntax::none && tree.type_of(node).number == syntax::Type::Number::floating &&
           tree.type_of(node).size_bytes == size_bytes;
}

bool is_one_of(std::string_view word, std::string_view words) {
    return std::ranges::count(words_of(words), word) > 0;
}

// Empty where it has none.
std::string float_function(const std::string& name) {
    if (name == "abs") return "fabsf";
    if (name == "min" || name == "max") return "f" + name + "f";
    const bool has_one = is_one_of(
        name,
        "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc erfcinv erfinv "
        "exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 nearbyint "
        "normcdf normcdfinv pow rcbrt remainder rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc");
    return has_one ? name + "f" : "";
}

bool uses_fast_math(const KnownKernel& kernel) {
    return !option_values(kernel.options, "--use_fast_math").empty();
}

// One expression, and the edits that make it a float's.
class Narrowing {
public:
    Narrowing(const KernelTree& tree, std::size_t activation)
        : tree_(tree), activation_(activation), tokens_(tree.graph().tokens(activation)) {}

    // False if a double comes into it that the author asked for: a variable, a cast or a helper's result.
    bool add(const syntax::Node& node) {
        if (!is_real_of(tree_, node, 8)) return add_operand(node);
        const auto add_all = [&](std::size_t from) {
            return std::all_of(node.children.begin() + static_cast<std::ptrdiff_t>(from), node.children.end(),
                               [&](const syntax::Node& child) { return add(child); });
        };
        switch (node.kind) {
            case syntax::Node::Kind::implicit:
            case syntax::Node::Kind::parentheses: return add_all(0);
            case syntax::Node::Kind::conditional: return add_all(1);
            case syntax::Node::Kind::unary: return is_one_of(node.text, "+ -") && add_all(0);
            case syntax::Node::Kind::binary:
                computes = true;
                return is_one_of(node.text, "+ - * /") && add_all(0);
            case syntax::Node::Kind::inert: return add_literal(node);
            case syntax::Node::Kind::call: computes = true; return add_call(node);
            default: return false;
        }
    }

    std::vector<CodeEdit> edits;
    bool computes = false;
    bool has_float = false;
    bool has_variable = false;

private:
    bool add_operand(const syntax::Node& node) {
        has_float |= is_real_of(tree_, node, 4);
        has_variable |= !stripped(node).has_value && stripped(node).kind != syntax::Node::Kind::inert;
        return is_real_of(tree_, node, 4) || is_integer(tree_.type_of(node)) ||
               tree_.type_of(node).number == syntax::Type::Number::boolean;
    }

    std::optional<double> literal_value(const syntax::Node& node) const {
        if (node.has_value) return static_cast<double>(node.value);
        if (node.kind != syntax::Node::Kind::inert || node.end != node.begin + 1) return std::nullopt;
        std::string_view text = tokens_[node.begin]->text();
        if (text.ends_with('f') || text.ends_with('F')) text.remove_suffix(1);
        return parse_number<double>(text);
    }

    bool add_literal(const syntax::Node& node) {
        if (node.end != node.begin + 1) return false;
        const std::string text(tokens_[node.begin]->text());
        if (text.starts_with("M_")) {
            edits.push_back({activation_, node.begin, node.end, "static_cast<float>(", ")"});
            return true;
        }
        // A float has no room for 1e-300.
        const std::optional<double> value = literal_value(node);
        if (!value || (*value != 0 && (*value < 0x1p-126 || *value > 0x1p127))) return false;
        edits.push_back({activation_, node.begin, node.end, text + "f", "", true});
        return true;
    }

    bool add_call(const syntax::Node& call) {
        const std::string name = float_function(library_function(call));
        if (name.empty() || !call.is_written || call.name_at == syntax::none ||
            id_at(tokens_, call.name_at + 1) != "("_id)
            return false;
        // std::min and std::max pass on a NaN that fminf and fmaxf drop.
        if (call.children.front().is_bound) return false;
        const double exponent = name == "powf" ? literal_value(stripped(call.children[1])).value_or(0) : 0;
        if ((exponent == 2 || exponent == 3 || exponent == 4) && call.children[0].is_written) {
            edits.push_back({activation_, call.begin, call.name_at + 1,
                             fmt::format("warptune::whole_power<{}>", static_cast<int>(exponent)), "", true});
            edits.push_back({activation_, call.children[0].end, call.end - 1, "", "", true});
            return add(call.children[0]);
        }
        // Fast math leaves doubles alone. With floats it gives NaN for a negative base, and loses large
        // angles.
        if (is_one_of(name, "powf sinf cosf tanf") && uses_fast_math(tree_.kernel())) return false;
        edits.push_back({activation_, call.begin, call.name_at + 1, name, "", true});
        return std::ranges::all_of(call.children, [&](const syntax::Node& child) { return add(child); });
    }

    const KernelTree& tree_;
    std::size_t activation_;
    TokenSpan tokens_;
};

// Empty unless the node makes a float or a decision of accidental doubles.
std::vector<CodeEdit> narrowed_operands(const KernelTree& tree, TreeSite site) {
    const syntax::Node& node = *site.node;
    if (node.children.empty() || !is_real_of(tree, node.children.back(), 8)) return {};
    const bool is_binary = node.kind == syntax::Node::Kind::binary;
    const bool compares = is_binary && is_one_of(node.text, "< <= > >= == !=");
    const bool updates = is_binary && is_one_of(node.text, "+= -= *= /=") && is_real_of(tree, node, 4);
    const bool converts =
        (node.kind == syntax::Node::Kind::implicit || node.kind == syntax::Node::Kind::cast) &&
        is_real_of(tree, node, 4);
    Narrowing narrowing(tree, site.activation);
    if (!(compares || updates || converts) || !narrowing.add(node.children.back()) ||
        (compares && !(narrowing.add(node.children[0]) && narrowing.has_float)))
        return {};
    return updates || (narrowing.computes && narrowing.has_variable) ? narrowing.edits
                                                                     : std::vector<CodeEdit>{};
}

bool may_mix_precisions(const KnownKernel& kernel) {
    const auto is_double = [](const auto& rounding) { return rounding.first.ends_with("(f64)"); };
    const auto has_floats = [](const Buffer& buffer) {
        return std::ranges::count(buffer.element.fields, Scalar::f32, &Field::scalar) > 0;
    };
    const auto names_float = [](const Declaration& one) {
        return !one.is_library && contains_token(one.expanded, "float"_id);
    };
    return std::ranges::any_of(kernel.facts.conduct.roundings, is_double) &&
           (std::ranges::any_of(kernel.call.buffers, has_floats) ||
            std::ranges::any_of(kernel.unit().declarations(), names_float));
}

class NarrowDoubles final : public Transform {
public:
    explicit NarrowDoubles(KnownKernel& kernel) {
        if (!may_mix_precisions(kernel) || !kernel.read_graph()) return;
        const KernelTree tree(kernel);
        for (const TreeSite site :
             tree.editable([&](TreeSite one) { return !narrowed_operands(tree, one).empty(); })) {
            std::ranges::move(narrowed_operands(tree, site), std::back_inserter(edits_));
            const std::string line = tree.place(site).text();
            if (std::ranges::count(lines_, line) == 0) lines_.push_back(line);
        }
        if (lines_.size() <= most_named_lines) return;
        lines_[most_named_lines] = fmt::format("and {} more", lines_.size() - most_named_lines);
        lines_.resize(most_named_lines + 1);
    }

    std::vector<TrialEdit> trials() override {
        if (edits_.empty()) return {};
        return {{[this](VariantDraft& draft) { narrow(draft); },
                 [this] {
                     why_not_ = "it does not compile";
                     return false;
                 }}};
    }

    void offer(Offer& offer) const override {
        const std::string what =
            fmt::format("float arithmetic in place of the doubles at {}", fmt::join(lines_, ", "));
        if (edits_.empty() || !offer.allows(what, why_not_) || !offer.allows_narrowing(what)) return;
        offer.notes.push_back(fmt::format("{} tries {}", knob::float_math, what));
        offer.add(knob::float_math, {false, true});
        offer.propose({Bottleneck::double_arithmetic}, {{knob::float_math, true}});
    }

    void apply(const Scope& values, VariantDraft& draft) const override {
        if (chosen(values, knob::float_math, false).truthy() && !edits_.empty() && why_not_.empty())
            narrow(draft);
    }

private:
    void narrow(VariantDraft& draft) const {
        std::ranges::copy(edits_, std::back_inserter(draft.code.edits));
        draft.narrow_doubles();
    }

    std::vector<CodeEdit> edits_;
    std::vector<std::string> lines_;
    std::string why_not_;
};

}  // namespace

std::unique_ptr<Transform> make_float_math(KnownKernel& kernel) {
    return std::make_unique<NarrowDoubles>(kernel);
}

}  // namespace warptune
