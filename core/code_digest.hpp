// Tells one kernel's code from another's. A kernel's hash covers its own instructions and all that its image
// holds outside kernels: functions, variables and their first values. It leaves out the other kernels, line
// numbers, paths, and the names that the compiler invents for each build.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "core/lasting_symbol.hpp"

namespace warptune::fatbin {

struct CodeDigest {
    std::string shared;                          // hashes, of what belongs to no kernel
    std::map<std::string, std::string> kernels;  // the same, by lasting symbol
    std::set<std::string> variables;             // their symbols

    // So is the linked image of -rdc code that has only PTX, which the driver links from other images.
    bool is_empty() const { return shared.empty() && kernels.empty(); }
    std::string code_of(const std::string& symbol) const;
};

// What cannot be read as PTX or a cubin counts byte for byte, for every kernel.
CodeDigest digest_of(std::string_view image);

}  // namespace warptune::fatbin
