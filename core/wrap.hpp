// Breaks prose and lists of code into lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptune {

inline constexpr std::size_t code_width = 110;

struct Margins {
    std::string first;  // starts the first line
    std::string rest;   // starts each further one
    std::size_t width = code_width;
};

// The pieces with spaces between them, as many on a line as fit, and at least one. No line end follows the
// last.
std::string wrap_pieces(const std::vector<std::string>& pieces, const Margins& margins);

// The same for the text's words.
std::string wrap_prose(std::string_view text, const Margins& margins);

// `open`, the items with `separator` between them, and `close`: a call, a signature or an initialiser. `open`
// starts the line, so it holds the indentation. Further lines start under the first item; after a long
// `open`, the items move to lines of their own.
std::string cpp_list(std::string_view open, const std::vector<std::string>& items, std::string_view close,
                     std::string_view separator = ",");

}  // namespace warptune
