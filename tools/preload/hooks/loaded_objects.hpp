// The executable and the shared libraries of this process, as holders of device code.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tools/preload/hooks/code_image.hpp"

namespace warptune::hooks {

// The file whose read-only memory has that address. Empty if there is none.
std::string object_with_constant(const void* address);

// The fat binaries of the executable, and then of its libraries, until `goes_on` is false.
void visit_program_images(const std::function<bool(std::string_view)>& goes_on);

// Runtimes before CUDA 12 load code through the driver's private tables, so it has to be looked for.
std::vector<std::shared_ptr<CodeImage>> images_that_define(const std::string& symbol);

}  // namespace warptune::hooks
