// Finds the loops of a kernel and of its helpers, and where an unroll pragma goes for each.
#pragma once

#include "tuner/rewrite/call_graph.hpp"

namespace warptune {

struct Loop {
    // "line12", then "line12_2": the same whatever #if leaves out elsewhere. In a helper, "blend.loop1".
    std::string name;
    const Token* keyword = nullptr;  // for, while or do
    std::size_t outer = no_token;    // the loop around it, or around its helper's first call
    bool is_innermost = true;        // in its own function
    bool needs_tree = false;         // it is in a macro, a call or a helper, or has a pragma
    std::string why_fixed;           // why it cannot take a pragma; empty if it can
    std::vector<CodeEdit> places;    // for the pragma, in each activation
};

// Where the pragma begins that stands just before that token; else the token itself.
std::size_t pragma_before(TokenSpan code, std::size_t at);

// The body's come first. Without a graph there are no others.
std::vector<Loop> find_loops(const Unit& unit, const CallGraph* graph);

// Whether a graph could give more loops a pragma.
bool may_hide_loops(const Unit& unit);

}  // namespace warptune
