#include "tuner/transforms/launch_value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"

namespace warptune {
namespace {

class LaunchValueReader {
public:
    LaunchValueReader(const KernelTree& tree, bool takes_built_ins)
        : tree_(tree), takes_built_ins_(takes_built_ins) {}

    std::optional<LaunchValue> read_whole(TreeSite site) try {
        const std::optional<Part> part = read(site);
        if (!part) return std::nullopt;
        result_.value = part->value;
        return std::move(result_);
    } catch (const InputError&) {
        return std::nullopt;  // its constants overflow, or divide by zero
    }

private:
    struct Part {
        Expression value;
        double most = 0;
        bool has_built_in = false;
    };

    void require(std::string_view text, const Expression& a, const Expression& b = Expression()) {
        const Expression condition = formula(text, {{"a", a}, {"b", b}});
        const std::optional<Value> known = condition.constant();
        if ((!known || !known->truthy()) && std::ranges::count(result_.conditions, condition) == 0)
            result_.conditions.push_back(condition);
    }

    std::optional<Part> read(TreeSite site) {
        constexpr int most_nodes = 200;
        const syntax::Node& node = *site.node;
        if (node.type == syntax::none || ++nodes_ > most_nodes) return std::nullopt;
        const syntax::Type& type = tree_.type_of(node);
        if (!is_integer(type) || type.is_volatile || type.size_bytes > 8) return std::nullopt;
        std::optional<Part> part = computed(site);
        if (!part) return std::nullopt;
        if (part->has_built_in) return type.size_bytes >= 4 ? part : std::nullopt;
        if (const std::int64_t limit = largest_value(type); part->most > static_cast<double>(limit)) {
            require("a <= b", part->value, Expression(limit));
            part->most = static_cast<double>(limit);
        }
        return part;
    }

    std::optional<Part> computed(TreeSite site) {
        const syntax::Node& node = *site.node;
        if (node.has_value) {
            if (node.value < 0) return std::nullopt;
            return Part{Expression(node.value), static_cast<double>(node.value)};
        }
        if (const std::string name = tree_.variables(site.activation).built_in(node);
            !name.empty() && &stripped(node) == &node) {
            if (!takes_built_ins_) return std::nullopt;
            return Part{.value = Expression::parse(name), .has_built_in = true};
        }
        switch (node.kind) {
            case syntax::Node::Kind::implicit:
            case syntax::Node::Kind::parentheses:
            case syntax::Node::Kind::cast: return read(site.at(node.children[0]));
            case syntax::Node::Kind::binary: return binary(site);
            case syntax::Node::Kind::name:
            case syntax::Node::Kind::variable:
                if (const std::optional<TreeSite> value = tree_.value_of(site)) return read(*value);
                return argument(site, "");
            case syntax::Node::Kind::member: return argument(site, "");
            default: return std::nullopt;
        }
    }

    // `path` is the fields that are taken from it.
    std::optional<Part> argument(TreeSite site, const std::string& path) {
        const syntax::Node& node = stripped(*site.node);
        if (node.kind == syntax::Node::Kind::member && node.children.size() == 1 &&
            tree_.type_of(node.children[0]).kind == syntax::Type::Kind::record &&
            node.children[0].kind != syntax::Node::Kind::implicit)
            return argument(site.at(node.children[0]), "." + node.text + path);
        const syntax::Variable* variable = tree_.variables(site.activation).find(node);
        if (site.activation != 0 || !variable || !variable->is_parameter || !variable->is_fixed())
            return std::nullopt;
        const std::vector<KnownScalar>& scalars = tree_.kernel().scalars;
        const auto known = std::ranges::find(scalars, node.text + path, &KnownScalar::code);
        if (known == scalars.end()) return std::nullopt;
        const Expression value = Expression::parse(known->name);
        const std::size_t bits = 8 * size_bytes(known->scalar) - is_signed(known->scalar);
        if (is_signed(known->scalar) || bits == 64) require("a >= 0", value);
        result_.scalars.insert(known->code);
        return Part{value, std::ldexp(1.0, static_cast<int>(bits)) - 1};
    }

    std::optional<Part> binary(TreeSite site) {
        const std::optional<Part> left = read(site.at(site.node->children[0]));
        std::optional<Part> right = left ? read(site.at(site.node->children[1])) : std::nullopt;
        if (!right) return std::nullopt;
        std::string sign = site.node->text;
        if (sign == "<<" || sign == ">>") {
            if (!right->value.constant() || right->most > 30) return std::nullopt;
            const std::int64_t factor = std::int64_t{1} << right->value.constant()->as_int();
            right = Part{Expression(factor), static_cast<double>(factor)};
            sign = sign == "<<" ? "*" : "/";
        }
        Part part{.most = left->most, .has_built_in = left->has_built_in || right->has_built_in};
        if (sign == "+")
            part.most += right->most;
        else if (sign == "*")
            part.most *= right->most;
        else if (part.has_built_in || (sign != "-" && sign != "/" && sign != "%"))
            return std::nullopt;
        else
            require(sign == "-" ? "a >= b" : "b > 0", left->value, right->value);
        part.value = formula(fmt::format("a {} b", sign == "/" ? "//" : sign),
                             {{"a", left->value}, {"b", right->value}});
        return part;
    }

    const KernelTree& tree_;
    bool takes_built_ins_;
    LaunchValue result_;
    int nodes_ = 0;
};

}  // namespace

std::int64_t largest_value(const syntax::Type& type) {
    const std::size_t bits = 8 * type.size_bytes - (type.number == syntax::Type::Number::signed_integer);
    return (std::int64_t{1} << std::min<std::size_t>(bits, 52)) - 1;
}

std::optional<LaunchValue> launch_value(const KernelTree& tree, TreeSite expression) {
    return LaunchValueReader(tree, false).read_whole(expression);
}

std::optional<LaunchValue> position_value(const KernelTree& tree, TreeSite expression) {
    return LaunchValueReader(tree, true).read_whole(expression);
}

bool hold_when_tuned(const std::vector<Expression>& conditions, const Scope& tuned) try {
    return std::ranges::all_of(conditions,
                               [&](const Expression& one) { return one.evaluate(tuned).truthy(); });
} catch (const InputError&) {
    return false;
}

}  // namespace warptune
