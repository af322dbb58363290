// What must stay as it was for a copy of a kernel to be current: parts of the user's files, and macros.
#pragma once

#include "tuner/patch/tuned_source.hpp"

namespace warptune::patch {

struct WatchedMacro {
    std::string use;                   // its name, with arguments if it takes any
    std::optional<std::string> value;  // nothing if it is not defined
};

struct Watch {
    std::string names;  // as PassageReader takes them
    // Each with whether all of it counts, since the names do not find every part that the kernel needs.
    std::vector<std::pair<const UsersFile*, bool>> files;
    std::vector<WatchedMacro> macros;  // as they stand at the end of the main file
};

// Throws InputError if the kernel depends on a macro that cannot be seen there.
Watch watch_of(const TunedSource& source);

}  // namespace warptune::patch
