// Decides which declarations several units can have in common.
#pragma once

#include "tuner/source/unit.hpp"

namespace warptune {

struct NamedUnit {
    std::string name;  // a namespace for what is this unit's own
    Unit unit;
};

// A name is shared if it means the same in every unit that uses it, and so does all that it refers to.
class Sharing {
public:
    explicit Sharing(const std::vector<NamedUnit>& units);
    // For code that stands beside other code: a name is the unit's own if that picks any of its declarations.
    Sharing(const Unit& unit, const std::function<bool(const Declaration&)>& picks);

    // Whether the declaration has to stand in its unit's namespace.
    bool is_own(const Declaration& declaration) const;
    bool is_own_global(Symbol name) const { return own_.contains(join_symbols(0, name)); }

private:
    void mark_differences(const std::vector<NamedUnit>& units);
    void mark_library_differences(const std::vector<NamedUnit>& units);
    bool mark(const Declaration& declaration);

    std::unordered_set<Symbol> own_;
};

}  // namespace warptune
