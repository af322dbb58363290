// The options that several subcommands share.
#pragma once

#include <filesystem>

#include "db/records.hpp"
#include "tools/warptune/command_line.hpp"
#include "tuner/engine/request.hpp"

namespace warptune {

inline const Option json_option{"json", "", "print the result as JSON"};
inline const Option database_option{"db", "FILE", "the database; default: $WARPTUNE_DB, else ./warptune.db"};
inline const Option objective_option{
    "objective", "GOAL", "time (the default), or energy for what `tune --objective energy` stored"};

std::filesystem::path database_file(const CommandLine& line);

// "cols=640,rows=2**9"
Scope parse_sizes(const std::string& text);
std::optional<CacheMode> cache_mode(const CommandLine& line);
Objective read_objective(const CommandLine& line);

// Those that change the problem or its compiling.
Options problem_options();
// All but --size.
ProblemOptions read_problem_options(const CommandLine& line);
// Prints what the file asks for and does not get.
Problem load_with_notes(const std::string& name, const ProblemOptions& options = {});
// One for each --size, or one with the problem's own sizes.
std::vector<Problem> load_problems(const CommandLine& line);
CompileLimits read_compile_limits(const CommandLine& line);

// Throws InputError, "--NAME WHY", for the first of them that is given.
void refuse_options(const CommandLine& line, const std::vector<std::string>& names, std::string_view why);

}  // namespace warptune
