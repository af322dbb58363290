// A kernel's syntax tree, with the ways to go up it: to a node's parent, and from a name to its value.
#pragma once

#include "tuner/syntax/variables.hpp"
#include "tuner/transforms/known_kernel.hpp"

namespace warptune {

// A node, in the function of that activation.
struct TreeSite {
    std::size_t activation = 0;
    const syntax::Node* node = nullptr;

    TreeSite at(const syntax::Node& other) const { return {activation, &other}; }
};

class KernelTree {
public:
    // The kernel must have a graph, and outlive this.
    explicit KernelTree(const KnownKernel& kernel);

    const KnownKernel& kernel() const { return kernel_; }
    const CallGraph& graph() const { return *kernel_.graph; }
    const syntax::Type& type_of(const syntax::Node& node) const { return graph().tree().type_of(node); }
    const syntax::Variables& variables(std::size_t activation = 0) const {
        return variables_.at(&graph().function(activation));
    }
    const auto& place(TreeSite site) const {
        return graph().tokens(site.activation)[site.node->begin]->place;
    }

    // Null for a function's body.
    const syntax::Node* parent(const syntax::Node& node) const;
    // The outermost of the parentheses around the node, or else the node.
    const syntax::Node& with_parentheses(const syntax::Node& node) const;
    // Whether the expression is a statement, so that nothing gets its value.
    bool is_dropped(TreeSite expression) const;
    // What the variable holds wherever it is read: its only value, or the argument for a helper's parameter.
    std::optional<TreeSite> value_of(TreeSite name) const;
    // The nodes that pass the test, wherever an edit of their tokens would change them and no other.
    std::vector<TreeSite> editable(const std::function<bool(TreeSite)>& test) const;

private:
    const KnownKernel& kernel_;
    std::map<const syntax::Function*, syntax::Variables> variables_;
    std::map<const syntax::Node*, const syntax::Node*> parents_;
};

// "exp" for a call of std::exp. Empty for any node but a call of a library's free function.
std::string library_function(const syntax::Node& node);

}  // namespace warptune
