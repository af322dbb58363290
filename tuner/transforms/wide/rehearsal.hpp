// The part of a kernel's body that decides which elements a thread uses, and depends on no data. It has no
// effects, so a thread can run it ahead of the body.
#pragma once

#include <set>

#include "tuner/syntax/variables.hpp"
#include "tuner/transforms/known_kernel.hpp"

namespace warptune {

// An expression that names an element at an address which the rehearsal can work out.
struct ElementSite {
    const syntax::Node* node = nullptr;     // `p[i]`, `*p` or `__ldg(p)`
    const syntax::Node* array = nullptr;    // the pointer
    const syntax::Node* index = nullptr;    // of the first form
    std::vector<const syntax::Node*> path;  // the nodes around it, innermost last
    bool is_certain = false;                // a thread that gets to its step evaluates it
};

struct RehearsalStep {
    enum class Kind { statement, block, branch, exit, site };

    Kind kind = Kind::statement;
    std::size_t begin = 0;  // the tokens of a statement, or of a branch's `if (...)`
    std::size_t end = 0;
    const syntax::Node* site = nullptr;
    bool is_loop = false;  // a branch that was a loop: the tokens are its condition's
    std::vector<RehearsalStep> inner;
    std::vector<RehearsalStep> otherwise;
};

// Wherever the body evaluates a site, the rehearsal has passed that site's step with the same values.
struct Rehearsal {
    std::string why_not;
    std::vector<RehearsalStep> steps;
    std::vector<ElementSite> sites;
    std::set<const syntax::Variable*> known;  // those that have the same values in both
    bool needs_one_pass = false;              // it takes a grid-stride loop for its first pass
};

Rehearsal rehearse(const KnownKernel& kernel, const syntax::Variables& variables);

}  // namespace warptune
