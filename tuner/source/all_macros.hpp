// Every definition that a macro has in any branch, and what a use of it could therefore do.
#pragma once

#include <unordered_set>

#include "tuner/source/file.hpp"

namespace warptune {

class AllMacros {
public:
    // The file must outlive this.
    void add(const SourceFile& file);

    bool contains(Symbol name) const { return definitions_.contains(name); }
    // Those that could leave a bracket open, or close another's.
    std::unordered_set<Symbol> unbalanced() const;
    // Those that could be more of a declaration than its specifiers, its type or a value.
    std::unordered_set<Symbol> declaring() const;
    // What an #include could name, under each choice of definitions.
    std::vector<HeaderName> headers_named(const Directive& include) const;

private:
    // Those with a body that passes the test, or that names such a macro.
    std::unordered_set<Symbol> leading_to(bool (*test)(TokenSpan)) const;
    std::vector<Symbol> reached_from(TokenSpan tokens) const;

    std::unordered_map<Symbol, std::vector<const Macro*>> definitions_;
};

}  // namespace warptune
