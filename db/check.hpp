// Reads all of a database, to find damage before a lookup does.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "db/rows.hpp"

namespace warptune {

struct Checkup {
    std::size_t format = 0;
    RowCounts rows;                     // 0 if there are problems
    std::vector<std::string> problems;  // the first 100: "measurements, row 7: ..."
};

// Changes nothing. Throws InputError for a file that is missing, foreign or newer, or too damaged to open.
Checkup check_database(const std::filesystem::path& file);

// Throws InputError, with the first problem, if there are any.
void require_sound(const std::filesystem::path& file, const Checkup& checkup);

}  // namespace warptune
