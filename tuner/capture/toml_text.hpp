// Text as a problem file spells it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptune {

std::string toml_string(std::string_view text);
std::string toml_list(const std::vector<std::string>& texts);
std::string toml_key(const std::string& name);

}  // namespace warptune
