// Builds CUDA files for the harness's device, against the real runtime or the stand-in.
#pragma once

#include "core/shared_library.hpp"
#include "tests/differential/harness.hpp"

namespace warptune::differential {

// Each result lies beside `object`.
void compile_object(Harness& harness, const std::filesystem::path& source,
                    const std::filesystem::path& object, const std::vector<std::string>& options);
std::filesystem::path link_program(Harness& harness, const std::filesystem::path& object);
SharedLibrary link_and_open(Harness& harness, const std::filesystem::path& object);

}  // namespace warptune::differential
