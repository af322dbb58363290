// What a rewritten kernel must have in common with the one that it was made from. Its source has all of it,
// so this catches what the compiler did, which no single run need show.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tuner/ptx/module.hpp"

namespace warptune {

// A pointer among a kernel's arguments: its parameter, and its offset there in bytes.
using PointerPlace = std::pair<std::size_t, std::size_t>;

struct Conduct {
    // Only through addresses that are known to come from that pointer.
    std::set<PointerPlace> written;
    std::set<PointerPlace> read_as_constant;  // by ld.global.nc, which does not see the kernel's own stores
    // How many operations of each kind round a float. The kinds tell where a product is fused with a sum.
    std::map<std::string, int> roundings;
    bool decides_by_floats = false;  // it compares floats, or turns them into integers
};

// Fills in the last two. `functions` are the kernel and all that it may call.
void survey_roundings(const ptx::Module& module, const std::vector<std::size_t>& functions, Conduct& conduct);

// Why the two may round differently for some input, if they may.
std::optional<std::string> rounding_change(const Conduct& base, const Conduct& variant);

}  // namespace warptune
