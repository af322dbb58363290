// The parts of the shared header, which are built into the binary.
#pragma once

#include "kernel_templates/embedded.hpp"

namespace warptune {

// launch.cuh and text_digest.hpp.
std::span<const EmbeddedFile> patch_files();

}  // namespace warptune
