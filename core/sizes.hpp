// Compares and prints sets of sizes.
#pragma once

#include <optional>
#include <string>

#include "core/value.hpp"

namespace warptune {

// By shape, on a log scale: 1024 x 1024 is nearer to 2048 x 1024 than to 16 x 65536.
// Nothing if the two do not have the same names.
std::optional<double> size_distance(const Scope& a, const Scope& b);

// "cols=2048, rows=1024". Serves configurations too.
std::string describe(const Scope& scope);

}  // namespace warptune
