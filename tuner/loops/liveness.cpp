#include "tuner/loops/liveness.hpp"

#include <algorithm>
#include <span>

namespace warptune::loops {
namespace {

struct Flow {
    bool reads_old = false;
    bool sets = false;  // on every path that reaches its end
};

Flow flow_of(const Body& body, const Node& node, const Variable& variable);

Flow flow_of(const Body& body, std::span<const Node> sequence, const Variable& variable) {
    for (const Node& statement : sequence)
        if (const Flow flow = flow_of(body, statement, variable); flow.reads_old || flow.sets) return flow;
    return {};
}

bool any_reads_old(const Body& body, std::span<const Node> parts, const Variable& variable) {
    return std::ranges::any_of(parts,
                               [&](const Node& part) { return flow_of(body, part, variable).reads_old; });
}

Flow flow_of(const Body& body, const Node& node, const Variable& variable) {
    const std::span<const Node> parts = node.children;
    const auto names_it = [&](const Node& part) {
        return std::ranges::any_of(variable.names, [&](const Node* name) { return is_within(*name, part); });
    };
    if (&node == variable.declaration) return {names_it(node), true};
    if (node.form == Node::Form::block || node.form == Node::Form::declarations ||
        (node.kind == Node::Kind::binary && node.text == ","))
        return flow_of(body, parts, variable);
    if (node.form == Node::Form::branch || node.form == Node::Form::for_loop ||
        node.form == Node::Form::while_loop) {
        if (const Flow first = flow_of(body, parts[0], variable); first.reads_old || first.sets) return first;
        const bool both_set = node.form == Node::Form::branch && parts.size() == 3 &&
                              flow_of(body, parts[1], variable).sets &&
                              flow_of(body, parts[2], variable).sets;
        return {any_reads_old(body, parts.subspan(1), variable), both_set};
    }
    const bool assigns =
        (is_assignment(node) && node.text == "=") || (node.kind == Node::Kind::copy && parts.size() == 2);
    if (assigns && body.variables().find(parts[0]) == &variable) return {names_it(parts[1]), true};
    return {names_it(node), false};
}

}  // namespace

bool reads_old_value(const Body& body, const Node& statement, const Variable& variable) {
    return flow_of(body, statement, variable).reads_old;
}

// A `break` may skip what sets the variable, so the search goes on outwards in any case.
bool is_read_after(const Body& body, const Node& statement, const Variable& variable) {
    const Node* around = body.parent(statement);
    if (!around) return false;
    const std::span<const Node> parts = around->children;
    const auto next = static_cast<std::size_t>(&statement - parts.data()) + 1;
    if (around->form == Node::Form::block) {
        if (flow_of(body, parts.subspan(next), variable).reads_old) return true;
    } else if (around->is_loop) {
        if (any_reads_old(body, parts.subspan(around->form == Node::Form::for_loop), variable)) return true;
    } else if (around->form != Node::Form::branch) {
        return true;
    }
    return is_read_after(body, *around, variable);
}

}  // namespace warptune::loops
