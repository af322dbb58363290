// The -o of the subcommands that write out what the database holds.
#pragma once

#include <filesystem>
#include <string_view>

#include "tools/warptune/command_line.hpp"

namespace warptune {

inline const Option output_option{"output,o", "FILE", "default: standard output"};

// "-" for standard output. Throws InputError if it is the database, or the log beside it.
std::filesystem::path output_file(const CommandLine& line);

// Writes the file whole or not at all. False if the text went to standard output instead.
bool write_output(const std::filesystem::path& file, std::string_view text);

}  // namespace warptune
