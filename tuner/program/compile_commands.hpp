// Finds and reads compile_commands.json, the record of a build that CMake, Meson and Bear write, and the
// build.ninja of a PyTorch extension.
#pragma once

#include "tuner/program/build_unit.hpp"

namespace warptune::program {

// Those near the binary and then near the current folder, nearest first.
std::vector<std::filesystem::path> compile_commands_near(const std::filesystem::path& binary);

// The entries that compile CUDA, of that file or the one in that folder.
// Throws InputError for a file that is not such a list.
std::vector<BuildUnit> read_compile_commands(const std::filesystem::path& file);

}  // namespace warptune::program
