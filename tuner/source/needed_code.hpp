// The code that a kernel could need under any values of its params and on any architecture. Where that
// cannot be told from the text, it keeps too much.
#pragma once

#include <cstdint>

#include "tuner/source/extraction.hpp"

namespace warptune {

struct NeededCode {
    // Without comments, indentation and blank lines, and not meant to be compiled.
    std::string text;
    // Where the kernel could have a loop. For one `text`, the entries correspond.
    std::vector<std::uint32_t> loop_lines;
    // The text of each file that counts and that SourceFiles::texts() lacks.
    std::vector<std::string_view> unlisted;
};

// `roots` are as in an Extraction. `macros` has an entry for each value that a given macro can take.
NeededCode needed_code(const SourceFiles& files, const std::vector<std::string>& roots,
                       const std::vector<std::pair<std::string, std::string>>& macros);

}  // namespace warptune
