// One run of the compiler in a program's build.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warptune::program {

struct BuildUnit {
    std::filesystem::path source;      // absolute
    std::filesystem::path folder;      // that paths among the options are relative to
    std::vector<std::string> options;  // nvcc's
    std::filesystem::path object;      // empty if it is not known
    bool is_guessed = false;           // no record of the build gave the options
};

}  // namespace warptune::program
