// A function's parameters and locals: where each is declared, and where it may change.
#pragma once

#include <map>

#include "tuner/source/unit.hpp"
#include "tuner/syntax/tree.hpp"

namespace warptune::syntax {

inline bool is_within(const Node& inner, const Node& outer) {
    return inner.begin >= outer.begin && inner.end <= outer.end;
}

struct Variable {
    const Node* declaration = nullptr;
    bool is_parameter = false;
    std::vector<const Node*> names;    // every use that the tree shows
    std::vector<const Node*> changes;  // assignments and increments, of it or of a part of it
    // It may also change elsewhere: it is static or a reference, its address is taken, or a lambda sets it.
    bool escapes = false;
    bool is_only_read = true;  // there and then, so that nothing keeps its address

    bool is_fixed() const { return changes.empty() && !escapes; }
    bool changes_in(const Node& part) const;
};

// The unit and the tree must outlive it.
class Variables {
public:
    Variables(const Unit& unit, const Tree& tree, const Function& function)
        : Variables(unit, tree, function, 0) {}

    // The one that a declaration declares, or that an expression only names. Null for a global.
    const Variable* find(const Node& node) const;
    // By `name_at`.
    const std::map<std::size_t, Variable>& all() const { return all_; }
    // "threadIdx.x", if the expression is no more than that or one of its kin.
    std::string built_in(const Node& node) const;

    const Unit& unit() const { return unit_; }
    const Tree& tree() const { return tree_; }
    const Function& function() const { return function_; }
    TokenSpan tokens() const { return tokens_; }
    TokenSpan tokens(const Node& node) const { return tokens_.subspan(node.begin, node.end - node.begin); }

private:
    struct Use {
        bool is_read = false;
        const Node* change = nullptr;
    };
    Variables(const Unit& unit, const Tree& tree, const Function& function, int depth);
    bool is(const Node& node, Type::Kind kind) const;
    bool is_scalar(const Node& node) const;
    bool only_reads(const Node& call, const Node& argument, Use use) const;
    Use use_of(const Node& child, const Node& node, Use use) const;
    void note(const Node& node, Use use, bool is_in_lambda);

    const Unit& unit_;
    const Tree& tree_;
    const Function& function_;
    int depth_;  // of the calls that led to a look at this function
    TokenSpan tokens_;
    std::map<std::size_t, Variable> all_;
};

}  // namespace warptune::syntax
