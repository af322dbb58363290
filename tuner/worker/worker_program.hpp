// Which executable the workers run. It is the `warptune` command, whatever process the engine is part of.
#pragma once

#include <filesystem>

namespace warptune {

// For the whole process, and the workers that start from now on. An empty path undoes it.
void use_worker_program(const std::filesystem::path& file);

// The one that was named. Otherwise the one that belongs to the executable or shared library which holds
// this code.
std::filesystem::path worker_program();

// `warptune` in that file's folder, or in the prefix's bin/ for a file in its lib/warptune/. PATH is not
// searched, since what is there may be of any build. Throws if there is none.
std::filesystem::path worker_program_of(const std::filesystem::path& code_file);

}  // namespace warptune
