// Holds a rewritten kernel's PTX to the facts that its rewrite rests on.
#pragma once

#include <optional>
#include <string>

#include "tuner/variant/variant.hpp"

namespace warptune {

// What the compiler has made of the variant that is wrong for some call, whether or not one shows it.
std::optional<std::string> find_breach(const Variant& variant, const Step& step, const Conduct& conduct,
                                       const Call& call);

}  // namespace warptune
