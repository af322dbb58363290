#include "tuner/transforms/kernel_tree.hpp"

#include <algorithm>

#include "tuner/syntax/polynomial.hpp"

namespace warptune {

KernelTree::KernelTree(const KnownKernel& kernel) : kernel_(kernel) {
    for (const syntax::Function& function : graph().tree().functions) {
        variables_.try_emplace(&function, kernel.unit(), graph().tree(), function);
        walk(function.body, [&](const syntax::Node& node) {
            for (const syntax::Node& child : node.children) parents_[&child] = &node;
        });
    }
}

const syntax::Node* KernelTree::parent(const syntax::Node& node) const {
    const auto found = parents_.find(&node);
    return found == parents_.end() ? nullptr : found->second;
}

const syntax::Node& KernelTree::with_parentheses(const syntax::Node& node) const {
    const syntax::Node* above = parent(node);
    return above && above->kind == syntax::Node::Kind::parentheses ? with_parentheses(*above) : node;
}

bool KernelTree::is_dropped(TreeSite expression) const {
    const syntax::Node* above = parent(*expression.node);
    if (!above) return false;
    if (above->kind == syntax::Node::Kind::parentheses || above->kind == syntax::Node::Kind::implicit ||
        (above->kind == syntax::Node::Kind::cast && type_of(*above).spelling == "void"))
        return is_dropped(expression.at(*above));
    const auto position = expression.node - above->children.data();
    switch (above->form) {
        case syntax::Node::Form::block: return true;
        case syntax::Node::Form::branch:
        case syntax::Node::Form::while_loop: return position > 0;
        case syntax::Node::Form::do_loop: return position == 0;
        case syntax::Node::Form::for_loop: return position != 1;
        case syntax::Node::Form::label: return expression.node == &above->children.back();
        default: return false;
    }
}

std::optional<TreeSite> KernelTree::value_of(TreeSite name) const {
    const syntax::Variables& own = variables(name.activation);
    const syntax::Variable* variable = own.find(*name.node);
    if (!variable) return std::nullopt;
    if (!variable->is_parameter) {
        const syntax::Node* value = only_value(own, *variable);
        return value && !is_within(*name.node, *value) ? std::optional(name.at(*value)) : std::nullopt;
    }
    const syntax::Activation& activation = graph().activations()[name.activation];
    const std::vector<syntax::Node>& parameters = own.function().parameters;
    if (!activation.call || !variable->is_fixed() ||
        parameters.size() + activation.call->has_object != activation.call->children.size())
        return std::nullopt;
    const auto position = static_cast<std::size_t>(variable->declaration - parameters.data());
    return TreeSite{activation.caller, &activation.call->children[position + activation.call->has_object]};
}

std::vector<TreeSite> KernelTree::editable(const std::function<bool(TreeSite)>& test) const {
    std::vector<TreeSite> sites;
    for (std::size_t activation = 0; activation < graph().activations().size(); activation++) {
        if (!graph().why_fixed(activation).empty()) continue;
        // The same tokens are several nodes in a pack's expansion, and in what a system macro repeats.
        const syntax::Node& body = graph().function(activation).body;
        const auto key = [](const syntax::Node& node) { return std::tuple(node.begin, node.end, node.kind); };
        std::map<std::tuple<std::size_t, std::size_t, syntax::Node::Kind>, int> count;
        walk(body, [&](const syntax::Node& node) { count[key(node)]++; });
        walk(body, [&](const syntax::Node& node) {
            if (node.begin < node.end && count[key(stripped(node))] == 1 && test({activation, &node}))
                sites.push_back({activation, &node});
        });
    }
    return sites;
}

std::string library_function(const syntax::Node& node) {
    if (node.kind != syntax::Node::Kind::call || node.target != syntax::none || node.has_object) return "";
    const std::string name = node.text.starts_with("std::") ? node.text.substr(5) : node.text;
    return name.find(':') == std::string::npos ? name : "";
}

}  // namespace warptune
