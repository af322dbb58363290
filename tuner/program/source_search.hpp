// Where to look for the sources of a program's kernels.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warptune::program {

struct SourceSearch {
    std::optional<std::filesystem::path> compile_commands;  // by default, those near the binary
    std::vector<std::filesystem::path> places;              // files and folders; if any, only these count
    std::vector<std::string> compiler_options;              // they follow the build's own
};

}  // namespace warptune::program
