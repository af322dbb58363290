// Sorts nvcc's options into include folders, macros, and the others that bear on a kernel.
#pragma once

#include "tuner/problem/problem.hpp"

namespace warptune {

// Splits options at spaces, other than those in quotes. `where` is for messages.
std::vector<std::string> option_words(const std::string& text, const std::string& where);

// Paths are relative to `folder`. `where` is for messages.
void add_compiler_options(const std::vector<std::string>& words, const std::filesystem::path& folder,
                          const std::string& where, Problem& problem);

// Whether the text can follow #define without reaching past its own line.
bool fits_in_macro(std::string_view text);

}  // namespace warptune
