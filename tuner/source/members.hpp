// Lists the data members of a unit's types.
#pragma once

#include <optional>

#include "tuner/source/unit.hpp"

namespace warptune {

struct DataMember;

struct DataMembers {
    std::vector<DataMember> named;  // bases' first
    // False if the type holds more: bit fields, a member that another hides, or a base from a library.
    bool is_complete = true;
};

struct DataMember {
    std::string name;
    bool is_public = true;
    std::optional<DataMembers> of_unnamed_type;
};

// Of a struct, class or union, by its name as a demangler spells it: "dsp::Order", "Pair<float>". A type that
// is not in the unit has none, and is not complete.
DataMembers data_members(const Unit& unit, std::string_view type);

}  // namespace warptune
