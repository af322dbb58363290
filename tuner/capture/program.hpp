// Runs a user's program with the recorder inside it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "tuner/capture/compilation.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

struct UsersProgram {
    std::vector<std::string> words;                // its path, or a name on PATH, and its arguments
    std::map<std::string, std::string> variables;  // of its environment, that preload the recorder
    std::filesystem::path nvrtc;                   // CUPTI is taken from the same toolkit
    std::function<void(bool)> on_running;          // told when it starts, and when it has ended
    std::function<void()> on_gpu_busy;             // told when it must wait for another tuner
    std::string gpu_uuid;                          // of its first launch, once that is known
};

struct ProgramRun {
    Report report;       // of all its processes together
    std::string ending;  // "exit status 3"; empty if it succeeded
    bool was_interrupted = false;
    double wall_s = 0;  // without its wait for a turn on the GPU
    std::vector<Compilation> compilations;
};

// The program's output goes to standard error, and it ends if this process is killed. These throw InputError
// if it cannot start or never uses CUDA, and another error if its report is lost or damaged.

// Leaves the wanted launches' data in `folder`, which it empties first. One that it died in comes back
// refused.
ProgramRun run_recorded(const UsersProgram& program, const Request& request,
                        const std::filesystem::path& folder);
// For a request that wants no launch.
ProgramRun run_watched(const UsersProgram& program, const Request& request,
                       const std::optional<std::filesystem::path>& database = std::nullopt);

// Adds what another process, or another run, saw of the same kernel.
void add_changes(ChangedBytes& changed, const ChangedBytes& more);

// Whether its launches of that shape do.
bool runs_warm(const SurveyedKernel& kernel, const Shape& shape);

}  // namespace warptune::capture
