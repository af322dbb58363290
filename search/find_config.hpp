// Finds the configuration that a person has written down.
#pragma once

#include <map>
#include <string>

#include "search/space.hpp"

namespace warptune {

// `settings` has values by knob, spelt as text or JSON output has them. The other knobs take their first
// value. Throws InputError for an unknown knob, a value that it cannot take, or a combination that is ruled
// out.
Config find_config(const Space& space, const std::map<std::string, std::string>& settings);

}  // namespace warptune
