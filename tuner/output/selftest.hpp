// The part of an export that -DWARPTUNE_SELFTEST turns on.
#pragma once

#include <filesystem>
#include <string>

#include "db/catalog.hpp"
#include "tuner/output/launcher.hpp"

namespace warptune {

// What follows selftest_run.cuh: a main that describes this call to it. It finds data files from the
// folder of `file`, in which it will stand.
std::string selftest_main(const Answer& answer, const Launcher& launcher, const std::filesystem::path& file);

}  // namespace warptune
