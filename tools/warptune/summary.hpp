// What `tune` prints when it is done.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tuner/session/session.hpp"

namespace warptune {

std::string summary_text(const RunResult& result);
nlohmann::json summary_json(const RunResult& result);

// The keys that `tune` and `query` share.
nlohmann::json winner_json(const Winner& winner);

void print_json(const nlohmann::json& value);

}  // namespace warptune
