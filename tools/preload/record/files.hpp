// The files through which a process takes the command's request, and answers it.
#pragma once

#include <filesystem>

#include "tuner/capture/protocol.hpp"

namespace warptune::record {

// Throws if the folder has none.
capture::Request request_in(const std::filesystem::path& folder);

// Whole or not at all, since the program may be killed at any moment. Its name is the draft's, with a suffix.
void save(const capture::Report& report, const std::filesystem::path& draft);

}  // namespace warptune::record
