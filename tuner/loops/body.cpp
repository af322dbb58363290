#include "tuner/loops/body.hpp"

#include <algorithm>

#include "tuner/syntax/counted_loop.hpp"
#include "tuner/syntax/pointer_flow.hpp"

namespace warptune::loops {

Body::Body(const Unit& unit, const syntax::Tree& tree, const std::map<std::string, std::string>& buffers)
    : variables_(unit, tree, tree.functions.front()), accesses_(find_accesses(unit, variables_)) {
    for (Access& access : accesses_) {
        if (access.memory.kind != Memory::Kind::buffer) continue;
        const auto found = buffers.find(access.memory.buffer);
        access.memory =
            found == buffers.end() ? Memory{} : Memory{Memory::Kind::buffer, nullptr, found->second};
    }
    walk(root(), [&](const Node& node) {
        for (const Node& child : node.children) parents_[&child] = &node;
        const auto is_hidden = [](const Node& statement) { return statement.begin == statement.end; };
        if (node.form == Node::Form::block && std::ranges::any_of(node.children, is_hidden))
            why_unclear_ = "a system header's macro hides one of its statements";
        if (node.form == Node::Form::jumps) why_unclear_ = "it has a goto";
    });
    if (!tree.array_parameters.empty()) why_unclear_ = "a parameter's type is a typedef of an array";
    if (std::ranges::any_of(unit.declarations(), syntax::has_destructor))
        why_unclear_ = "the code has a destructor";
}

const Node* Body::parent(const Node& node) const {
    const auto found = parents_.find(&node);
    return found == parents_.end() ? nullptr : found->second;
}

Accesses Body::accesses_in(const Node& node) const {
    Accesses within;
    for (const Access& access : accesses_)
        if (access.at >= node.begin && access.at < node.end) within.push_back(&access);
    return within;
}

std::size_t Body::end_of(const Node& statement) const {
    const bool ends_with_child = statement.kind == Node::Kind::statement && !statement.children.empty() &&
                                 statement.form != Node::Form::block &&
                                 statement.form != Node::Form::declarations &&
                                 statement.form != Node::Form::do_loop;
    if (ends_with_child) return end_of(statement.children.back());
    const TokenSpan tokens = variables_.tokens();
    if (statement.form == Node::Form::block || id_at(tokens, statement.end - 1) == ";"_id)
        return statement.end;
    // A system header's macro may hide the last tokens.
    std::size_t at = statement.end;
    while (at < tokens.size() && tokens[at]->id != ";"_id)
        at = opens_group(tokens[at]->id) ? skip_group(tokens, at) : at + 1;
    return at + 1;
}

bool Body::calls_helper(const Node& node) const {
    if (!variables_.built_in(node).empty()) return false;
    if (node.kind == Node::Kind::call &&
        (node.target != syntax::none || node.has_object || node.text.starts_with("cooperative_groups")))
        return true;
    return std::ranges::any_of(node.children, [&](const Node& child) { return calls_helper(child); });
}

bool Body::is_repeatable(const Node& expression) const {
    // Where a system header's macro ends it, as INT_MAX does, that must be a single token.
    const bool is_whole = expression.begin != expression.end &&
                          (expression.is_written || id_at(variables_.tokens(), expression.end) != "("_id);
    return is_whole && !calls_helper(expression) &&
           std::ranges::none_of(accesses_in(expression), &Access::writes);
}

bool Body::reads_memory(const Node& expression) const {
    return std::ranges::any_of(accesses_in(expression), [](const Access* access) {
        const bool is_whole =
            access->node->kind == Node::Kind::name || (access->address && access->address->constant());
        return !is_whole || (is_in_memory(access) && access->memory.kind != Memory::Kind::constant);
    });
}

bool may_conflict(const Access& one, const Access& other) {
    if (!one.writes && !other.writes) return false;
    const auto may_hold = [](const Memory& unknown, const Memory& memory) {
        return unknown.kind == Memory::Kind::unknown && memory.kind != Memory::Kind::constant &&
               (memory.kind != Memory::Kind::local || memory.variable->escapes);
    };
    return one.memory == other.memory || may_hold(one.memory, other.memory) ||
           may_hold(other.memory, one.memory);
}

bool may_conflict(const Accesses& some, const Accesses& others) {
    for (const Access* one : some)
        for (const Access* other : others)
            if (is_in_memory(one) && is_in_memory(other) && may_conflict(*one, *other)) return true;
    return false;
}

bool may_leave(const Node& statement) {
    bool returns = false;
    walk(statement, [&](const Node& node) { returns |= node.kind == Node::Kind::returns; });
    return returns || has_own_jump(statement, Node::Form::breaks) ||
           has_own_jump(statement, Node::Form::continues);
}

}  // namespace warptune::loops
