// An integer expression as a polynomial in variables and built-ins.
#pragma once

#include <algorithm>
#include <optional>

#include "tuner/syntax/variables.hpp"

namespace warptune::syntax {

// What a polynomial is in. Its value is the one that it has where the expression stands.
struct Atom {
    enum class Kind {
        built_in,    // "threadIdx.x"
        variable,    // a parameter, or a local that cannot be replaced by its initialiser
        field,       // of a parameter that never changes: "shape.width"
        expression,  // anything else: a quotient, a load, a call. It equals only itself
    };

    Kind kind = Kind::expression;
    std::string text;
    std::size_t at = 0;  // the variable's `name_at`, or the expression's first token
    const Node* node = nullptr;

    bool operator==(const Atom& other) const {
        return kind == other.kind && at == other.at && text == other.text;
    }
    bool operator<(const Atom& other) const;
};

using Monomial = std::vector<Atom>;  // a product, sorted

struct Polynomial {
    std::map<Monomial, std::int64_t> terms;  // no coefficient is 0
    // The expression is congruent to it modulo 2 to this: the narrowest type that a result is held in.
    unsigned bits = 64;

    static Polynomial of(std::int64_t constant);
    static Polynomial of(const Atom& atom);

    std::optional<std::int64_t> constant() const;
    bool has(const Atom& atom) const;
    bool all_atoms(const auto& holds) const {
        return std::ranges::all_of(terms,
                                   [&](const auto& term) { return std::ranges::all_of(term.first, holds); });
    }
    // For a * atom + b, a. Nothing where a term has the atom twice.
    std::optional<Polynomial> coefficient(const Atom& atom) const;
    // For a * atom + b, b.
    Polynomial without(const Atom& atom) const;

    bool operator==(const Polynomial& other) const { return terms == other.terms; }
};

Polynomial operator+(Polynomial left, const Polynomial& right);
Polynomial operator-(const Polynomial& left, const Polynomial& right);
Polynomial operator*(const Polynomial& left, const Polynomial& right);

Atom atom_of(const Variable& variable);
inline Atom built_in_atom(std::string name) {
    return {.kind = Atom::Kind::built_in, .text = std::move(name)};
}

// A local that is set once is replaced by its value, if that is a polynomial in what cannot have changed
// since.
Polynomial polynomial(const Variables& variables, const Node& expression);

// Whether each of the result's atoms is the same wherever the variable is read as where that got the value.
bool lasts(const Variables& variables, const Polynomial& result, const Variable& variable, const Node& value);

// The value that the variable has wherever it is read: its initialiser, or that of its only assignment, if
// that is a statement of a block and every use follows it there. Else null.
const Node* only_value(const Variables& variables, const Variable& variable);

}  // namespace warptune::syntax
