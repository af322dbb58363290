// Opens a kernel's source so that its conditions come out as they do under the program's own compiler.
#pragma once

#include "tuner/compile/compiler.hpp"
#include "tuner/source/extraction.hpp"

namespace warptune {

// `options` are a problem's. The compiler must outlive the files,
// and the units that are taken from them.
SourceFiles open_source(const std::filesystem::path& file,
                        const std::vector<std::filesystem::path>& include_dirs,
                        const std::vector<std::string>& options, int arch, Compiler& compiler);

}  // namespace warptune
