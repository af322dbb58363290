// The executable and the shared libraries of this process, as holders of device code.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/preload/hooks/code_image.hpp"

namespace warptune::hooks {

// The file whose read-only memory has that address. Empty if there is none.
std::string object_with_constant(const void* address);

// Copies of the fat binaries of the executable, and then of its libraries, until there are enough.
std::vector<std::string> program_images(std::size_t most_each_bytes, std::size_t enough_bytes);

// Runtimes before CUDA 12 load code through the driver's private tables, so it has to be looked for.
std::vector<std::shared_ptr<CodeImage>> images_that_define(const std::string& symbol);

}  // namespace warptune::hooks
