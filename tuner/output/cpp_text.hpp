// Lays out generated C++, and keeps users' text from becoming code in it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/wrap.hpp"

namespace warptune {

// "dsp::gain" gives dsp_gain, and "3d-blur" gives kernel_3d_blur.
std::string cpp_identifier(std::string_view text);
std::string cpp_string(std::string_view text);

// `//` lines of any text, wrapped. The first starts with `lead`, and the rest are indented as far.
std::string cpp_comment(std::string_view text, std::string_view lead = "");
// On one line, so that it can be copied into a shell.
std::string cpp_commented_command(std::string_view command);

// A declaration in an indented comment. `open` ends with its parenthesis.
std::string cpp_commented_call(std::string_view open, const std::vector<std::string>& parameters);

// The identifiers in the code, except those that follow `.`, `->`, `::` or a quote.
std::set<std::string> free_identifiers(std::string_view code);

// Hands out identifiers that differ from each other.
class NamePool {
public:
    void reserve(const std::set<std::string>& names) { taken_.insert(names.begin(), names.end()); }
    std::string fresh(std::string_view wish);

private:
    std::set<std::string> taken_;
};

}  // namespace warptune
