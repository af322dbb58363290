// What the files of a taken launch say about why it did not replay.
#pragma once

#include <filesystem>

#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

// Throws InputError, naming it, for a file that does not hold what the recorder wrote.
void require_intact(const CapturedLaunch& launch, const std::filesystem::path& inbox);

// Whether the program's own launch changed nothing, or wrote only NaN. No variant can be checked on those.
bool shows_nothing(const CapturedLaunch& launch, const std::filesystem::path& inbox);

}  // namespace warptune::capture
