#include "tuner/syntax/variables.hpp"

#include <algorithm>

#include "tuner/source/syntax.hpp"

namespace warptune::syntax {
namespace {

bool holds_references(const Tree& tree, const Type& type) {
    if (type.kind == Type::Kind::array) return holds_references(tree, tree.types[type.element]);
    return type.kind == Type::Kind::reference || type.kind == Type::Kind::other ||
           std::ranges::any_of(type.fields, [&](const Field& field) {
               return holds_references(tree, tree.types[field.type]);
           });
}

}  // namespace

bool Variable::changes_in(const Node& part) const {
    return escapes || std::ranges::any_of(changes, [&](const Node* one) { return is_within(*one, part); });
}

Variables::Variables(const Unit& unit, const Tree& tree, const Function& function)
    : tree_(tree), function_(function), tokens_(unit.declarations()[function.declaration].expanded) {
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

void Variables::note(const Node& node, Use use, bool is_in_lambda) {
    const auto is = [&](const Node& one, Type::Kind kind) {
        return one.type != none && tree_.type_of(one).kind == kind;
    };
    if (node.kind == Node::Kind::opaque)
        for (auto& [at, variable] : all_)
            for (const Token* token : tokens(node))
                variable.escapes |= token->text() == variable.declaration->text;
    if (node.kind == Node::Kind::name && all_.contains(node.target)) {
        Variable& variable = all_.at(node.target);
        variable.names.push_back(&node);
        if (use.change) variable.changes.push_back(use.change);
        variable.escapes |= use.change ? is_in_lambda : !use.is_read;
    }
    // `++i` and `i = 1` name the variable in their turn.
    const bool hands_it_on = !use.is_read && !use.change;
    for (const Node& child : node.children) {
        const bool is_first = &child == &node.children.front();
        const bool assigns = is_assignment(node) || is_increment(node) ||
                             (node.kind == Node::Kind::copy && node.children.size() == 2);
        const bool is_postfix = is_increment(node) && child.begin == node.begin;
        if (assigns && is_first)
            note(child, hands_it_on && !is_postfix ? Use{} : Use{.change = &node}, is_in_lambda);
        else if (node.kind == Node::Kind::subscript && is(stripped(child), Type::Kind::array))
            note(stripped(child), use, is_in_lambda);
        else if (node.kind == Node::Kind::list)  // which is shown as written, without its reads
            note(child,
                 {.is_read = !is(child, Type::Kind::array) && !holds_references(tree_, tree_.type_of(node))},
                 is_in_lambda);
        else if (node.kind == Node::Kind::implicit)
            note(child,
                 {.is_read = is(child, Type::Kind::record) ? use.is_read : !is(child, Type::Kind::array)},
                 is_in_lambda);
        else if (node.kind == Node::Kind::parentheses ||
                 (node.kind == Node::Kind::conditional && !is_first) ||
                 (node.kind == Node::Kind::member && !is(child, Type::Kind::pointer)) ||
                 (node.kind == Node::Kind::binary && node.text == "," && !is_first))
            note(child, use, is_in_lambda);
        else
            note(child,
                 {.is_read = node.kind == Node::Kind::statement || node.kind == Node::Kind::copy ||
                             (node.kind == Node::Kind::binary && node.text == ",") ||
                             (node.kind == Node::Kind::cast && tree_.type_of(node).spelling == "void")},
                 is_in_lambda || node.kind == Node::Kind::lambda);
    }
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
