// Keeps device code out of builds for architectures that may lack what it uses.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace warptune {

// The source with each kernel's body left out of builds for architectures below its number. With
// `covers_helpers`, so is what only those bodies use, and nvcc's host pass sees none of it either.
std::string with_arch_guards(const std::string& source,
                             const std::vector<std::pair<std::string, int>>& kernels, bool covers_helpers);

}  // namespace warptune
