// The database's format, and the steps that bring an older file up to it.
#pragma once

#include <span>
#include <string_view>

#include "db/sqlite.hpp"

namespace warptune {

// Step n takes a file from format n to format n + 1, and format 0 is an empty file.
// A released step never changes.
struct Migration {
    std::string_view statements;
    // Earlier releases can read and write the file as before, and later readers can do without the step.
    bool only_adds = false;
};
using Migrations = std::span<const Migration>;
Migrations migrations();

// What `user_version` holds. Every release refuses a file where that is above its own format, so a step that
// only adds leaves it alone, and applications linked against an earlier library go on working.
std::size_t oldest_compatible_format(Migrations steps);

// The file's format, which is beyond `steps` if the later steps only added. Throws InputError for another
// program's file, and for any other newer one.
std::size_t readable_format(const sql::Connection& connection, Migrations steps = migrations());

// The same, but refuses every newer format: for those who change the file, or must understand all of it.
std::size_t known_format(const sql::Connection& connection, Migrations steps = migrations());

// Takes all the missing steps, or none.
void migrate(const sql::Connection& connection, Migrations steps);

}  // namespace warptune
