// The library that goes into a user's program, for `run` and for recording.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace warptune {

// Beside the command, or where it was installed. Throws if it is in neither place.
std::filesystem::path preload_library();

// The variables to set, so that a program loads it after whatever this process's environment preloads.
std::map<std::string, std::string> preloading_variables(const std::filesystem::path& library);

}  // namespace warptune
