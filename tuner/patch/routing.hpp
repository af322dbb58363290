// The edits that send a kernel's launches through warptune::launch, and that include the generated files.
#pragma once

#include "tuner/patch/launch_sites.hpp"

namespace warptune::patch {

// Gives a sentence on each launch that it leaves. Throws InputError if that is all of them.
std::vector<std::string> route_launches(const TunedSource& source, const Launches& launches, Edits& edits);

// Makes the line that includes a generated file the main file's last, or brings its comment up to date.
void include_generated(const UsersFile& main_file, const std::filesystem::path& generated,
                       std::string_view comment, Edits& edits);
// False if there is no such line.
bool drop_include(const UsersFile& main_file, const std::filesystem::path& generated, Edits& edits);

}  // namespace warptune::patch
