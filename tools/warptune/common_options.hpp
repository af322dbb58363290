// The options that several subcommands share.
#pragma once

#include <filesystem>

#include "db/records.hpp"
#include "tools/warptune/command_line.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/problem/problem.hpp"
#include "tuner/variant/generator.hpp"

namespace warptune {

inline const Option json_option{"json", "", "print the result as JSON"};
inline const Option database_option{"db", "FILE", "the database; default: $WARPTUNE_DB, else ./warptune.db"};

std::filesystem::path database_file(const CommandLine& line);

// "cols=640,rows=2**9"
Scope parse_sizes(const std::string& text);
std::optional<CacheMode> cache_mode(const CommandLine& line);

// Those that change the problem or its compiling.
Options problem_options();
// All but --size.
ProblemOptions read_problem_options(const CommandLine& line);
// One for each --size, or one with the problem's own sizes.
std::vector<Problem> load_problems(const CommandLine& line);
GeneratorOptions generator_options(const CommandLine& line);
std::unique_ptr<CompilePool> open_pool(const CommandLine& line);

}  // namespace warptune
