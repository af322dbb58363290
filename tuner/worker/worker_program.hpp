// Which executable the workers run. It is the `warptune` command, whatever process the engine is part of.
#pragma once

#include <filesystem>

namespace warptune {

// For the whole process, and the workers that start from now on.
void use_worker_program(const std::filesystem::path& file);

// Throws if none was named.
std::filesystem::path worker_program();

}  // namespace warptune
