// The HTML page on a whole program.
#pragma once

#include "tuner/program/result.hpp"

namespace warptune {

// Its table, and all that the database has on each of its runs.
std::string program_report(const program::ProgramResult& result, const std::filesystem::path& database);

}  // namespace warptune
