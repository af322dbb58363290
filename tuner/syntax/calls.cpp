#include "tuner/syntax/calls.hpp"

namespace warptune::syntax {

std::vector<Activation> find_activations(const Tree& tree) {
    constexpr std::size_t most_activations = 2000;
    std::vector<Activation> all{{.function = &tree.functions.front()}};
    for (std::size_t caller = 0; caller < all.size(); caller++)
        walk(all[caller].function->body, [&](const Node& node) {
            if (node.kind != Node::Kind::call || node.target == none || all.size() == most_activations)
                return;
            const Function* callee = &tree.functions[node.target];
            for (std::size_t above = caller; above != none; above = all[above].caller)
                if (all[above].function == callee) return;
            all[caller].callees.push_back(all.size());
            all.push_back({callee, caller, &node});
        });
    return all;
}

}  // namespace warptune::syntax
