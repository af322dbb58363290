// Sorts nvcc's options into include folders, macros, and the others that bear on a kernel.
#pragma once

#include "tuner/problem/problem.hpp"

namespace warptune {

// Splits options at spaces, other than those in quotes. `where` is for messages.
std::vector<std::string> option_words(const std::string& text, const std::string& where);

// For words that were written for nvcc, which reads -DA=1,B as two macros.
std::vector<std::string> with_one_macro_each(const std::vector<std::string>& nvcc_words);

// Paths are relative to `folder`. `where` is for messages.
void add_compiler_options(const std::vector<std::string>& words, const std::filesystem::path& folder,
                          const std::string& where, Problem& problem);

// Whether the text can follow #define without reaching past its own line.
bool fits_in_macro(std::string_view text);

}  // namespace warptune
