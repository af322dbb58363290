// Tells whether the user's files and macros still give the code that a run tuned.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "db/records.hpp"

namespace warptune::program {

// What is known of the build that is to use the winner.
struct TodaysBuild {
    std::filesystem::path root;  // the folder that the database was in when tuned, if it has moved
    // The compiler's options. Without them, a compile_commands.json near the database gives a program's.
    std::optional<std::vector<std::string>> options;
    bool compiles_the_source = false;  // so a macro that the options lack has been removed
};

struct SourceState {
    std::optional<std::string> change;  // "src/stereo.cu has changed since ..."
    std::optional<std::string> doubt;   // why that cannot be told
};

SourceState source_state(const std::filesystem::path& database, const Run& run,
                         const TodaysBuild& build = {});

}  // namespace warptune::program
