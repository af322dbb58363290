// What stays the same while a loop runs, and the places that it updates again and again.
#pragma once

#include "tuner/loops/body.hpp"
#include "tuner/syntax/counted_loop.hpp"

namespace warptune::loops {

// A number at one address that the loop writes, and that nothing in the loop reaches in another way. It is in
// a buffer, or in a variable from outside the loop.
struct Cell {
    Accesses accesses;  // all have the same text

    const Node& node() const { return *accesses.front()->node; }
    bool is_in_memory() const { return loops::is_in_memory(accesses.front()); }
};

class LoopFacts {
public:
    LoopFacts(const Body& body, const Node& loop);

    const Body& body() const { return body_; }
    const Node& loop() const { return loop_; }
    const Accesses& accesses() const { return accesses_; }
    bool declares(const Variable& variable) const {
        return !variable.is_parameter && is_within(*variable.declaration, loop_);
    }

    // It can be evaluated before the loop or after it, and gives what it gives in every iteration.
    bool is_steady(const Node& expression) const;
    bool is_steady(const syntax::Atom& atom) const;
    bool is_steady(const Polynomial& polynomial) const;
    // Whether the text of the cell's lvalue names the cell outside the loop too.
    bool can_name(const Cell& cell) const;

    // The access's, with one atom for all steady expressions that are spelt alike.
    std::optional<Polynomial> address_of(const Access& access) const;
    std::vector<Cell> cells() const;

    // Whether each iteration that starts gets as far as this.
    bool always_reaches(const Node& node) const;

private:
    bool is_unchanged(const Access& read) const;

    const Body& body_;
    const Node& loop_;
    Accesses accesses_;
};

}  // namespace warptune::loops
