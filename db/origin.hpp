// Where a run's code came from, so that a later edit can be told without a compiler or a GPU.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "db/records.hpp"

namespace warptune {

using MacroList = std::vector<std::pair<std::string, std::string>>;  // names and replacement texts

// One reading of the user's files.
struct Reading {
    std::string source;
    std::vector<std::string> roots;  // the kernel, and other names that count
    MacroList macros;                // from -D, and from params
    std::string fingerprint;         // of the code that this gave
};

struct Origin {
    std::vector<Reading> readings;  // the original's, and those of winners with other params
    std::vector<std::string> include_dirs;
    std::vector<std::string> options;
    MacroList defines;  // from -D
    int arch = 0;
    int cuda_version = 0;
    bool is_of_program = false;                        // so `defines` are all of its build's
    std::map<std::string, std::string> stated_macros;  // by a problem file, as it has them
};

// It has no readings for a template, or a run of an earlier release. Paths are absolute: they were stored
// relative to the database, and are taken from `folder` if that is not empty.
Origin read_origin(const std::filesystem::path& database, RunId run,
                   const std::filesystem::path& folder = {});

namespace sql {
class Connection;
}

void write_origin(const sql::Connection& connection, RunId run, Origin origin);

}  // namespace warptune
