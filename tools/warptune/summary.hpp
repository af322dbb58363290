// What `tune` prints when it is done.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tuner/program/result.hpp"
#include "tuner/session/session.hpp"

namespace warptune {

std::string summary_text(const RunResult& result);
nlohmann::json summary_json(const RunResult& result);

std::string summary_text(const program::ProgramResult& result);
nlohmann::json summary_json(const program::ProgramResult& result);

// The keys that `tune` and `query` share.
nlohmann::json winner_json(const Winner& winner);

void print_json(const nlohmann::json& value);

}  // namespace warptune
