// Hands the comparison to its two users: a buffer's fields in its terms, and its text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/plan.hpp"
#include "tuner/compare/rules.hpp"

namespace warptune {

std::vector<warptune_compare::Field> compared_fields(const Call& call, const Buffer& buffer,
                                                     const std::map<std::string, Variation>& variations,
                                                     const Tolerances& rounding = {});

// comparison.hpp or rules.hpp, ready to stand inside a generated file.
std::string compare_source(std::string_view file);

}  // namespace warptune
