#include "tuner/syntax/polynomial.hpp"

#include <algorithm>
#include <tuple>

namespace warptune::syntax {
namespace {

// Coefficients wrap, as the widest integers do.
void add_term(Polynomial& sum, const Monomial& monomial, std::uint64_t coefficient) {
    std::int64_t& held = sum.terms[monomial];
    held = static_cast<std::int64_t>(static_cast<std::uint64_t>(held) + coefficient);
    if (held == 0) sum.terms.erase(monomial);
}

bool has_labels(const Node& node) {
    return node.form == Node::Form::label || std::ranges::any_of(node.children, has_labels);
}

class PolynomialReader {
public:
    explicit PolynomialReader(const Variables& variables) : variables_(variables) {}

    Polynomial read(const Node& node) {
        constexpr std::size_t most_terms = 64;
        constexpr int most_nodes = 2000;
        if (node.has_value) return Polynomial::of(node.value);
        const Type& type = variables_.tree().type_of(node);
        if (!is_integer(type) || ++nodes_ > most_nodes) return opaque(node);
        if (const std::string name = variables_.built_in(node); !name.empty() && &stripped(node) == &node)
            return Polynomial::of(built_in_atom(name));
        if (node.kind == Node::Kind::name) return named(node);
        if (node.kind == Node::Kind::member) return field(node);
        std::optional<Polynomial> result = computed(node);
        if (!result || result->terms.size() > most_terms) return opaque(node);
        if (!keeps_value(node))
            result->bits = std::min(result->bits, static_cast<unsigned>(type.size_bytes * 8));
        return folded(*result, type);
    }

private:
    // A constant is known exactly.
    static Polynomial folded(const Polynomial& result, const Type& type) {
        const std::optional<std::int64_t> constant = result.constant();
        if (!constant || result.bits < type.size_bytes * 8 || type.size_bytes > 8) return result;
        const std::size_t spare_bits = 64 - type.size_bytes * 8;
        const std::uint64_t high = static_cast<std::uint64_t>(*constant) << spare_bits;
        return Polynomial::of(type.number == Type::Number::signed_integer
                                  ? static_cast<std::int64_t>(high) >> spare_bits
                                  : static_cast<std::int64_t>(high >> spare_bits));
    }

    bool keeps_value(const Node& node) const {
        if (node.kind == Node::Kind::binary || node.kind == Node::Kind::unary) return false;
        const Type& from = variables_.tree().type_of(node.children[0]);
        const Type& to = variables_.tree().type_of(node);
        return from.number == to.number
                   ? to.size_bytes >= from.size_bytes
                   : from.number == Type::Number::unsigned_integer && to.size_bytes > from.size_bytes;
    }

    Polynomial opaque(const Node& node) const {
        return Polynomial::of(Atom{.text = spell(variables_.tokens(node)), .at = node.begin, .node = &node});
    }

    std::optional<Polynomial> computed(const Node& node) {
        if (node.kind == Node::Kind::implicit || node.kind == Node::Kind::parentheses ||
            node.kind == Node::Kind::cast) {
            const Node& inner = node.children[0];
            const bool is_whole = stripped(inner).has_value || is_integer(variables_.tree().type_of(inner));
            return is_whole ? std::optional(read(inner)) : std::nullopt;
        }
        if (node.kind == Node::Kind::unary && node.text == "+") return read(node.children[0]);
        if (node.kind == Node::Kind::unary && node.text == "-") return Polynomial{} - read(node.children[0]);
        if (node.kind != Node::Kind::binary || !is_integer(variables_.tree().type_of(node.children[0])))
            return std::nullopt;
        const Polynomial left = read(node.children[0]);
        const Polynomial right = read(node.children[1]);
        if (node.text == "+") return left + right;
        if (node.text == "-") return left - right;
        if (node.text == "*") return left * right;
        const std::int64_t amount = right.bits == 64 ? right.constant().value_or(-1) : -1;
        if (node.text == "<<" && amount >= 0 && amount < 31) return left * Polynomial::of(1LL << amount);
        const std::int64_t whole = left.bits == 64 ? left.constant().value_or(-1) : -1;
        if (node.text == "/" && whole >= 0 && amount > 0) return Polynomial::of(whole / amount);
        return std::nullopt;
    }

    Polynomial field(const Node& node) const {
        const Node* whole = &node;
        std::string path;
        for (; whole->kind == Node::Kind::member && !whole->children.empty();
             whole = &stripped(whole->children[0]))
            path.insert(0, "." + whole->text);
        const Variable* variable = variables_.find(*whole);
        bool is_direct = true;
        walk(node, [&](const Node& part) {
            is_direct &= variables_.tree().type_of(part).kind != Type::Kind::pointer;
        });
        if (!variable || !variable->is_parameter || !variable->is_fixed() || !is_direct) return opaque(node);
        return Polynomial::of(Atom{Atom::Kind::field, whole->text + path, whole->target, &node});
    }

    Polynomial named(const Node& name) {
        const Variable* variable = variables_.find(name);
        if (!variable) return opaque(name);
        Polynomial itself = Polynomial::of(atom_of(*variable));
        const Node* value = only_value(variables_, *variable);
        if (!value || is_within(name, *value)) return itself;
        Polynomial result = read(*value);
        return lasts(variables_, result, *variable, *value) ? result : itself;
    }

    const Variables& variables_;
    int nodes_ = 0;
};

}  // namespace

bool Atom::operator<(const Atom& other) const {
    return std::tie(kind, at, text) < std::tie(other.kind, other.at, other.text);
}

Polynomial Polynomial::of(std::int64_t constant) {
    Polynomial result;
    add_term(result, {}, static_cast<std::uint64_t>(constant));
    return result;
}

Polynomial Polynomial::of(const Atom& atom) {
    return {.terms = {{Monomial{atom}, 1}}};
}

std::optional<std::int64_t> Polynomial::constant() const {
    if (terms.empty()) return 0;
    if (terms.size() > 1 || !terms.begin()->first.empty()) return std::nullopt;
    return terms.begin()->second;
}

bool Polynomial::has(const Atom& atom) const {
    return without(atom).terms.size() != terms.size();
}

std::optional<Polynomial> Polynomial::coefficient(const Atom& atom) const {
    Polynomial result{.bits = bits};
    for (const auto& [monomial, factor] : terms) {
        Monomial rest = monomial;
        const std::size_t degree = std::erase(rest, atom);
        if (degree > 1) return std::nullopt;
        if (degree == 1) result.terms[rest] = factor;
    }
    return result;
}

Polynomial Polynomial::without(const Atom& atom) const {
    Polynomial result = *this;
    std::erase_if(result.terms, [&](const auto& term) { return std::ranges::count(term.first, atom) > 0; });
    return result;
}

Polynomial operator+(Polynomial left, const Polynomial& right) {
    left.bits = std::min(left.bits, right.bits);
    for (const auto& [monomial, factor] : right.terms)
        add_term(left, monomial, static_cast<std::uint64_t>(factor));
    return left;
}

Polynomial operator-(const Polynomial& left, const Polynomial& right) {
    return left + right * Polynomial::of(-1);
}

Polynomial operator*(const Polynomial& left, const Polynomial& right) {
    Polynomial product{.bits = std::min(left.bits, right.bits)};
    for (const auto& [one, factor] : left.terms)
        for (const auto& [other, other_factor] : right.terms) {
            Monomial both;
            std::merge(one.begin(), one.end(), other.begin(), other.end(), std::back_inserter(both));
            add_term(product, both,
                     static_cast<std::uint64_t>(factor) * static_cast<std::uint64_t>(other_factor));
        }
    return product;
}

Atom atom_of(const Variable& variable) {
    return {Atom::Kind::variable, variable.declaration->text, variable.declaration->name_at,
            variable.declaration};
}

Polynomial polynomial(const Variables& variables, const Node& expression) {
    return PolynomialReader(variables).read(expression);
}

bool lasts(const Variables& variables, const Polynomial& result, const Variable& variable,
           const Node& value) {
    Node live{.begin = value.begin, .end = value.end};
    for (const Node* name : variable.names) live.end = std::max(live.end, name->end);
    walk(variables.function().body, [&](const Node& node) {
        const bool starts_it = node.form == Node::Form::for_loop && is_within(value, node.children[0]);
        if (starts_it || (node.is_loop && node.begin > live.begin && node.begin < live.end))
            live.end = std::max(live.end, node.end);
    });
    const auto is_unchanged = [&](const Atom& atom) {
        if (atom.kind != Atom::Kind::variable) return atom.kind != Atom::Kind::expression;
        const Variable& other = variables.all().at(atom.at);
        return other.is_fixed() || (!other.changes_in(live) && !has_labels(variables.function().body));
    };
    return std::ranges::all_of(
        result.terms, [&](const auto& term) { return std::ranges::all_of(term.first, is_unchanged); });
}

const Node* only_value(const Variables& variables, const Variable& variable) {
    if (variable.is_parameter || variable.escapes) return nullptr;
    const std::vector<Node>& initialiser = variable.declaration->children;
    if (variable.changes.empty()) return initialiser.empty() ? nullptr : &initialiser[0];
    const Node& change = *variable.changes[0];
    if (variable.changes.size() > 1 || change.text != "=" || has_labels(variables.function().body) ||
        variables.find(change.children[0]) != &variable)
        return nullptr;
    bool comes_first = false;
    walk(variables.function().body, [&](const Node& block) {
        if (block.form != Node::Form::block) return;
        for (const Node& statement : block.children)
            comes_first |=
                &statement == &change && std::ranges::all_of(variable.names, [&](const Node* name) {
                    return name == &stripped(change.children[0]) ||
                           (name->begin >= change.end && name->end <= block.end);
                });
    });
    return comes_first ? &change.children[1] : nullptr;
}

}  // namespace warptune::syntax
