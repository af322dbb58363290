#include "tuner/rewrite/call_graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace warptune {

using syntax::Node;

namespace {

// As in `rows[i].at(i++)`. An object is found before the arguments are, but arguments come in any order.
bool needs_object_first(const Node& call) {
    std::set<std::size_t> in_object;
    walk(call.children[0], [&](const Node& node) {
        if (node.kind == Node::Kind::name) in_object.insert(node.target);
    });
    bool shares = false, changes = false;
    walk(call, [&](const Node& node) {
        shares |= node.kind == Node::Kind::name && node.begin >= call.children[0].end &&
                  in_object.contains(node.target);
        changes |= is_assignment(node) || is_increment(node);
    });
    return shares && changes;
}

}  // namespace

CallGraph::CallGraph(Unit unit, syntax::Tree tree)
    : unit_(std::move(unit)), tree_(std::move(tree)), activations_(find_activations(tree_)), why_fixed_(1) {
    for (std::size_t index = 1; index < activations_.size(); index++) {
        if (!forms_.contains(&function(index)))
            forms_[&function(index)] = helper_form(declaration(index), tree_, function(index));
        const syntax::Activation& activation = activations_[index];
        const auto has_same_tokens = [&](std::size_t other) {
            const Node& call = *activations_[other].call;
            return call.begin == activation.call->begin && call.end == activation.call->end;
        };
        std::string why = form(index).why_fixed;
        if (why.empty() &&
            (redirect(index, "copy", {}).empty() ||
             std::ranges::count_if(activations_[activation.caller].callees, has_same_tokens) > 1))
            why = "is called through an operator, a conversion or a system macro";
        if (why.empty() && activation.call->has_object && needs_object_first(*activation.call))
            why = "is called on an object that depends on the order of evaluation";
        const Token& name = *tokens(index)[function(index).name_at];
        why_fixed_.push_back(why.empty() ? why_fixed_[activation.caller]
                                         : fmt::format("{} ({}) {}", name.text(), name.place.text(), why));
    }
}

// Empty for a call of another form.
std::vector<CodeEdit> CallGraph::redirect(std::size_t activation, const std::string& name,
                                          std::vector<std::string> handed) const {
    const std::size_t caller = activations_[activation].caller;
    const Node& call = *activations_[activation].call;
    if (!call.is_written) return {};
    const TokenSpan code = tokens(caller);
    const NamespaceScope* home = declaration(activation).home;
    const std::string callee =
        (key_of(home) == key_of(declaration(caller).home) ? "" : prefix_of(home)) + name;
    const auto replace = [&](std::size_t begin, std::size_t end, std::string text) {
        return CodeEdit{caller, begin, end, std::move(text), "", true};
    };
    const auto comma_after = [&](std::size_t open) { return open + 2 == call.end ? "" : ", "; };

    const bool is_implicit =
        call.has_object && call.children[0].kind == Node::Kind::self && call.name_at == call.begin;
    if (!call.has_object || is_implicit) {
        const Symbol before = id_at(code, call.name_at - 1);
        if (call.name_at == syntax::none || before == "."_id || before == "->"_id) return {};
        const std::size_t open =
            id_at(code, call.name_at + 1) == "<"_id ? skip_angles(code, call.name_at + 1) : call.name_at + 1;
        if (id_at(code, open) != "("_id) return {};
        if (is_implicit) handed.emplace_back(self_name);
        return {
            replace(call.begin, call.name_at + 1, callee),
            replace(open, open + 1,
                    fmt::format("({}{}", fmt::join(handed, ", "), handed.empty() ? "" : comma_after(open)))};
    }

    const Node& object = call.children[0];
    if (!object.is_written || object.begin != call.begin) return {};
    const Symbol next = id_at(code, object.end);
    const bool is_arrow = next == "->"_id && stripped(object).kind != Node::Kind::call;
    const bool is_operator = form(activation).outline.is_operator;
    const std::size_t open = is_operator ? object.end : object.end + 2;
    if (is_operator ? !opens_group(next) : !(is_arrow || next == "."_id) || id_at(code, open) != "("_id)
        return {};
    handed.emplace_back(is_arrow ? "*" : "");
    return {{caller, call.begin, call.end, fmt::format("{}({}", callee, fmt::join(handed, ", "))},
            replace(object.end, open + 1, comma_after(open)),
            replace(call.end - 1, call.end, ")")};
}

}  // namespace warptune
