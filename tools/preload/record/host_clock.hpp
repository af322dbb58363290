// Times a program's launches and waits by the host's clock. It does nothing else, so as not to slow them.
#pragma once

#include <filesystem>

namespace warptune::record {

// Adds its layers. The report goes into the folder at exit.
void start_host_clock(const std::filesystem::path& folder);

}  // namespace warptune::record
