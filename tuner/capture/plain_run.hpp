// Runs a user's program as they would, with no recorder inside it, for what it prints.
#pragma once

#include "tuner/capture/spawn.hpp"

namespace warptune::capture {

struct PlainRun : Exit {
    std::string output;  // the whole lines in the last MiB of standard output, and then of standard error
};

// With a database, as `run` does. The output of a run that fails also goes to standard error.
PlainRun run_plainly(const UsersProgram& program, const std::optional<std::filesystem::path>& database);

}  // namespace warptune::capture
