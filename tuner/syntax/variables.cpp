#include "tuner/syntax/variables.hpp"

#include <algorithm>

#include "tuner/source/syntax.hpp"

namespace warptune::syntax {
namespace {

constexpr int deepest_call = 3;

}  // namespace

bool Variable::changes_in(const Node& part) const {
    return escapes || std::ranges::any_of(changes, [&](const Node* one) { return is_within(*one, part); });
}

Variables::Variables(const Unit& unit, const Tree& tree, const Function& function, int depth)
    : unit_(unit),
      tree_(tree),
      function_(function),
      depth_(depth),
      tokens_(unit.declarations()[function.declaration].expanded) {
    const auto declare = [&](const Node& node, bool is_parameter) {
        // A system header's macro gives all of its variables one place.
        const bool is_repeated = all_.contains(node.name_at);
        all_[node.name_at] = {
            .declaration = &node,
            .is_parameter = is_parameter,
            .escapes = is_repeated || node.is_static || tree.type_of(node).kind == Type::Kind::reference};
    };
    for (const Node& parameter : function.parameters) declare(parameter, true);
    walk(function.body, [&](const Node& node) {
        if (node.kind == Node::Kind::variable) declare(node, false);
    });
    all_.erase(none);
    note(function.body, {}, false);
}

bool Variables::is(const Node& node, Type::Kind kind) const {
    return node.type != none && tree_.type_of(node).kind == kind;
}

bool Variables::is_scalar(const Node& node) const {
    return is(node, Type::Kind::number) || is(node, Type::Kind::pointer);
}

// Of a number or pointer that it takes by reference.
bool Variables::only_reads(const Node& call, const Node& argument, Use use) const {
    // These return one of the references.
    if (call.target == none)
        return use.is_read && (call.text.ends_with("::min") || call.text.ends_with("::max") ||
                               call.text.ends_with("::clamp"));
    const Function& callee = tree_.functions[call.target];
    if (depth_ == deepest_call || callee.parameters.size() + call.has_object != call.children.size())
        return false;
    const Variables inner(unit_, tree_, callee, depth_ + 1);
    const Variable* parameter =
        inner.find(callee.parameters.at(&argument - call.children.data() - call.has_object));
    return parameter && parameter->is_only_read;
}

// What the node, which is put to that use, does with its child.
Variables::Use Variables::use_of(const Node& child, const Node& node, Use use) const {
    const bool is_first = &child == &node.children.front();
    if (is_first && (is_assignment(node) || is_increment(node) ||
                     (node.kind == Node::Kind::copy && node.children.size() == 2))) {
        // `++i` and `i = 1` name the variable in their turn.
        const bool is_postfix = is_increment(node) && child.begin == node.begin;
        return !use.is_read && !use.change && !is_postfix ? Use{} : Use{.change = &node};
    }
    switch (node.kind) {
        // A list is shown as written, without its reads. One of a single value may bind a reference to it.
        case Node::Kind::list:
            return {.is_read = !is(child, Type::Kind::array) && (use.is_read || !is_scalar(node))};
        case Node::Kind::variable:
            return {.is_read = child.kind == Node::Kind::list && !is(node, Type::Kind::reference)};
        case Node::Kind::implicit:
            return {.is_read =
                        is(child, Type::Kind::record) || (is_scalar(child) && adds_qualifiers(tree_, node))
                            ? use.is_read
                            : !is(child, Type::Kind::array)};
        case Node::Kind::call:
            return {.is_read = child.is_bound && is_scalar(child) && adds_qualifiers(tree_, child) &&
                               only_reads(node, child, use)};
        case Node::Kind::parentheses: return use;
        case Node::Kind::conditional: return is_first ? Use{} : use;
        case Node::Kind::member: return is(child, Type::Kind::pointer) ? Use{} : use;
        case Node::Kind::binary: return node.text != "," ? Use{} : is_first ? Use{.is_read = true} : use;
        case Node::Kind::cast: return {.is_read = tree_.type_of(node).spelling == "void"};
        case Node::Kind::statement:
        case Node::Kind::copy: return {.is_read = true};
        default: return {};
    }
}

void Variables::note(const Node& node, Use use, bool is_in_lambda) {
    if (node.kind == Node::Kind::opaque)
        for (auto& [at, variable] : all_)
            if (contains_token(tokens(node), symbol_of(variable.declaration->text))) {
                variable.escapes = true;
                variable.is_only_read = false;
            }
    if (node.kind == Node::Kind::name && all_.contains(node.target)) {
        Variable& variable = all_.at(node.target);
        variable.names.push_back(&node);
        if (use.change) variable.changes.push_back(use.change);
        variable.escapes |= use.change ? is_in_lambda : !use.is_read;
        variable.is_only_read &= use.is_read && !is_in_lambda;
    }
    for (const Node& child : node.children)
        if (node.kind == Node::Kind::subscript && is(stripped(child), Type::Kind::array))
            note(stripped(child), use, is_in_lambda);
        else
            note(child, use_of(child, node, use), is_in_lambda || node.kind == Node::Kind::lambda);
}

const Variable* Variables::find(const Node& node) const {
    const Node& bare = stripped(node);
    if (bare.kind != Node::Kind::name && bare.kind != Node::Kind::variable) return nullptr;
    const auto found = all_.find(bare.kind == Node::Kind::name ? bare.target : bare.name_at);
    return found == all_.end() ? nullptr : &found->second;
}

std::string Variables::built_in(const Node& node) const {
    const TokenSpan written = tokens(stripped(node));
    if (written.size() != 3 || written[1]->id != "."_id) return "";
    const std::string name(written[0]->text());
    if (!is_built_in(name)) return "";
    for (const auto& [at, variable] : all_)
        if (variable.declaration->text == name) return "";
    return name + "." + std::string(written[2]->text());
}

}  // namespace warptune::syntax
