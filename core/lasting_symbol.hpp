// Mangled names that stay the same from build to build.
#pragma once

#include <string>
#include <string_view>

namespace warptune {

// nvcc names what is private to a file after the file's path, and sometimes after its own process number.
// This is the text with each such name in one fixed form, which still demangles. Applying it twice changes
// nothing.
std::string lasting_symbol(std::string_view text);

}  // namespace warptune
