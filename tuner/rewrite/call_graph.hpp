// A kernel's syntax tree and its activations, with what is needed to give each activation a function of its
// own.
#pragma once

#include "tuner/source/unit.hpp"
#include "tuner/syntax/calls.hpp"

namespace warptune {

// Replaces or surrounds tokens of a function. `before` is a line of its own if it starts with #.
struct CodeEdit {
    std::size_t activation = 0;  // the kernel's body is 0, with or without a tree
    std::size_t begin = 0;       // among the expanded tokens of the function's declaration
    std::size_t end = 0;
    std::string before;
    std::string after;
    bool replaces = false;
    std::vector<std::string> needs;  // the names of values that the kernel hands down to here
};

// How a helper's definition is copied. A member function's copy stands outside its class, which so stays the
// type that callers pass.
struct HelperForm {
    std::string why_fixed;  // why it cannot be copied; else empty
    Outline outline;
    bool is_member = false;
    std::string template_header;  // of a member's class
    std::string self;             // the declaration of the parameter that stands for *this, if there is one
    std::vector<CodeEdit> edits;  // that a member needs outside its class
};

inline constexpr const char* self_name = "warptune_self";

class CallGraph {
public:
    CallGraph(Unit unit, syntax::Tree tree);
    CallGraph(const CallGraph&) = delete;
    CallGraph& operator=(const CallGraph&) = delete;

    const syntax::Tree& tree() const { return tree_; }
    const std::vector<syntax::Activation>& activations() const { return activations_; }
    const syntax::Function& function(std::size_t activation) const {
        return *activations_[activation].function;
    }
    const Declaration& declaration(std::size_t activation) const {
        return unit_.declarations()[function(activation).declaration];
    }
    TokenSpan tokens(std::size_t activation) const { return declaration(activation).expanded; }
    const HelperForm& form(std::size_t activation) const { return forms_.at(&function(activation)); }

    // Why its code cannot be edited for this chain of calls alone; else empty.
    const std::string& why_fixed(std::size_t activation) const { return why_fixed_[activation]; }
    // What makes its caller call `name` in its place, with `handed` before the arguments.
    std::vector<CodeEdit> redirect(std::size_t activation, const std::string& name,
                                   std::vector<std::string> handed) const;

private:
    Unit unit_;
    syntax::Tree tree_;
    std::vector<syntax::Activation> activations_;
    std::map<const syntax::Function*, HelperForm> forms_;
    std::vector<std::string> why_fixed_;
};

HelperForm helper_form(const Declaration& declaration, const syntax::Tree& tree,
                       const syntax::Function& function);

}  // namespace warptune
