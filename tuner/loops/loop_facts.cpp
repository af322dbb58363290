#include "tuner/loops/loop_facts.hpp"

#include <algorithm>

namespace warptune::loops {
namespace {

// With constant bounds that let it run.
bool surely_runs(const Body& body, const Node& loop) {
    const std::optional<syntax::CountedLoop> shape = counted_loop(body.variables(), loop);
    if (!shape || !shape->first || !shape->comparison.starts_with('<')) return false;
    const Polynomial first = polynomial(body.variables(), *shape->first);
    const Polynomial bound = polynomial(body.variables(), *shape->bound);
    return first.bits == 64 && bound.bits == 64 && first.constant().value_or(-1) >= 0 &&
           bound.constant().value_or(-1) > *first.constant();
}

}  // namespace

LoopFacts::LoopFacts(const Body& body, const Node& loop)
    : body_(body), loop_(loop), accesses_(body.accesses_in(loop)) {}

bool LoopFacts::is_unchanged(const Access& read) const {
    return std::ranges::none_of(accesses_, [&](const Access* other) { return may_conflict(read, *other); });
}

bool LoopFacts::is_steady(const Node& expression) const {
    bool is_from_outside = true;
    walk(expression, [&](const Node& node) {
        if (const Variable* variable = body_.variables().find(node)) is_from_outside &= !declares(*variable);
    });
    return is_from_outside && body_.is_repeatable(expression) &&
           std::ranges::all_of(body_.accesses_in(expression),
                               [&](const Access* read) { return is_unchanged(*read); });
}

bool LoopFacts::is_steady(const syntax::Atom& atom) const {
    if (atom.kind == syntax::Atom::Kind::expression) return is_steady(*atom.node);
    if (atom.kind != syntax::Atom::Kind::variable) return true;
    const Variable& variable = body_.variables().all().at(atom.at);
    return !declares(variable) && !variable.changes_in(loop_);
}

bool LoopFacts::is_steady(const Polynomial& polynomial) const {
    return polynomial.all_atoms([&](const syntax::Atom& atom) { return is_steady(atom); });
}

bool LoopFacts::can_name(const Cell& cell) const {
    bool is_plain = true;
    walk(cell.node(), [&](const Node& node) {
        const Variable* variable = body_.variables().find(node);
        if (variable) is_plain &= !declares(*variable);
        if (variable && variable != cell.accesses.front()->memory.variable)
            is_plain &= variable->changes.empty() || !variable->changes_in(loop_);
    });
    // A team finds its variables again in each phase, by when the memory may have changed.
    return is_plain &&
           (cell.is_in_memory() || std::ranges::none_of(body_.accesses_in(cell.node()), is_in_memory));
}

std::optional<Polynomial> LoopFacts::address_of(const Access& access) const {
    if (!access.address) return std::nullopt;
    Polynomial address;
    for (const auto& [monomial, coefficient] : access.address->terms) {
        Polynomial term = Polynomial::of(coefficient);
        for (syntax::Atom atom : monomial) {
            if (atom.kind == syntax::Atom::Kind::expression && is_steady(atom)) atom.at = 0;
            term = term * Polynomial::of(atom);
        }
        address = address + term;
    }
    return address;
}

std::vector<Cell> LoopFacts::cells() const {
    std::vector<Cell> found;
    for (const Access* write : accesses_) {
        const Memory& memory = write->memory;
        const bool is_outer =
            memory.kind == Memory::Kind::buffer ||
            (memory.kind == Memory::Kind::local && !declares(*memory.variable) && !memory.variable->escapes);
        const std::optional<Polynomial> address = address_of(*write);
        if (!write->writes || !is_outer || !address || !is_steady(*address) ||
            body_.type_of(*write->node).number == syntax::Type::Number::other ||
            std::ranges::any_of(
                found, [&](const Cell& cell) { return std::ranges::count(cell.accesses, write) > 0; }))
            continue;
        Cell cell;
        bool is_alone = true;
        for (const Access* other : accesses_) {
            if (!may_conflict(*write, *other)) continue;
            const std::optional<Polynomial> there =
                other->memory == memory ? address_of(*other) : std::nullopt;
            const std::optional<std::int64_t> distance =
                there ? (*there - *address).constant() : std::nullopt;
            const std::int64_t bytes = static_cast<std::int32_t>(distance.value_or(0));
            if (distance == 0 && other->node->is_written &&
                body_.text(*other->node) == body_.text(*write->node))
                cell.accesses.push_back(other);
            else
                is_alone &= bytes >= static_cast<std::int64_t>(write->size_bytes) ||
                            (bytes < 0 && -bytes >= static_cast<std::int64_t>(other->size_bytes));
        }
        if (is_alone && !cell.accesses.empty()) found.push_back(std::move(cell));
    }
    return found;
}

bool LoopFacts::always_reaches(const Node& node) const {
    const Node& around = *body_.parent(node);
    const bool is_last = &node == &around.children.back();
    if (&around == &loop_) return is_last && loop_.form != Node::Form::do_loop;
    const bool may_skip = around.kind == Node::Kind::conditional || around.text == "&&" ||
                          around.text == "||" ||
                          (around.kind == Node::Kind::statement && around.form != Node::Form::block &&
                           around.form != Node::Form::declarations);
    if (around.is_loop ? !is_last || !surely_runs(body_, around)
                       : may_skip && &node != &around.children.front())
        return false;
    return std::none_of(around.children.data(), &node, may_leave) && always_reaches(around);
}

}  // namespace warptune::loops
