// The variables that a kernel reads and its source initialises. A stored kernel has its own copy of each, so
// it has to be told when the program sets one.
#pragma once

#include <string>
#include <vector>

#include "tuner/ptx/facts.hpp"
#include "tuner/source/unit.hpp"

namespace warptune {

// By their C++ names, less those that are const.
std::vector<std::string> initialised_variables(const Unit& unit, const PtxFacts& facts);

// The name of a variable that is static in a function that the kernel calls, where another kernel could
// change it and no launcher could pass it on. Empty if there is none.
std::string changeable_static(const Unit& unit, const PtxFacts& facts, const SourceFiles& files,
                              const std::filesystem::path& source);

// False if either lacks it.
bool declared_alike(const std::string& variable, const Unit& unit, const Unit& other);

// Whether code outside the kernel may set it: the source has such code, or is a header, whose users are not
// known.
bool may_be_set(const std::string& variable, const Unit& unit, const SourceFiles& files,
                const std::filesystem::path& source);

}  // namespace warptune
