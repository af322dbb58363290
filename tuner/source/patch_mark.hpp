// How the files that `warptune apply` adds are known.
#pragma once

#include <string_view>

namespace warptune {

// Their first line. They are read as empty, so a patched program has the kernels that it had before.
inline constexpr std::string_view patch_mark =
    "// Written by `warptune apply`, which replaces it. Do not edit.";

}  // namespace warptune
