// A kernel's body, with what the analyses of its loops all ask of it.
#pragma once

#include "tuner/loops/accesses.hpp"

namespace warptune::loops {

using Accesses = std::vector<const Access*>;

// The unit and the tree must outlive it.
class Body {
public:
    // `buffers` names the memory of each pointer among the arguments, by the pointer's code. Two that have
    // other names there must not overlap, if one is written.
    Body(const Unit& unit, const syntax::Tree& tree, const std::map<std::string, std::string>& buffers);
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;

    // Why the tree does not show all that the body does; else empty.
    const std::string& why_unclear() const { return why_unclear_; }

    const syntax::Variables& variables() const { return variables_; }
    const Node& root() const { return variables_.function().body; }
    const syntax::Type& type_of(const Node& node) const { return variables_.tree().type_of(node); }
    // "unsigned int", without const.
    const std::string& type_name(const Node& node) const {
        return variables_.tree().types[type_of(node).bare].spelling;
    }
    const Node* parent(const Node& node) const;
    Accesses accesses_in(const Node& node) const;

    std::string text(const Node& node) const { return spell(variables_.tokens(node)); }
    std::string cite(std::size_t token) const { return variables_.tokens()[token]->place.text(); }
    // The token after a statement, whose node may stop short of its semicolon.
    std::size_t end_of(const Node& statement) const;

    // It changes nothing and calls no helper, so that its text can be evaluated again.
    bool is_repeatable(const Node& expression) const;
    bool reads_memory(const Node& expression) const;

private:
    bool calls_helper(const Node& node) const;

    syntax::Variables variables_;
    std::vector<Access> accesses_;
    std::map<const Node*, const Node*> parents_;
    std::string why_unclear_;
};

inline bool is_in_memory(const Access* access) {
    return access->memory.kind != Memory::Kind::local;
}

// Whether one may write bytes that the other touches, by their memory alone.
bool may_conflict(const Access& one, const Access& other);
// The same for any two, but for locals.
bool may_conflict(const Accesses& some, const Accesses& others);

// Whether a statement inside it may end it early: a `return`, or a `break` or `continue` that leads out.
bool may_leave(const Node& statement);

}  // namespace warptune::loops
