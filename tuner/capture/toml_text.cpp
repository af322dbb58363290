#include "tuner/capture/toml_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "db/json.hpp"
#include "tuner/problem/problem.hpp"

namespace warptune {

// JSON's escapes are all TOML's too.
std::string toml_string(std::string_view text) {
    return nlohmann::json(valid_utf8(text)).dump();
}

std::string toml_list(const std::vector<std::string>& texts) {
    std::vector<std::string> items(texts.size());
    std::ranges::transform(texts, items.begin(), toml_string);
    return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string toml_key(const std::string& name) {
    return is_identifier(name) ? name : toml_string(name);
}

}  // namespace warptune
