// Runs a user's program with the capture library inside it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

struct UsersProgram {
    std::vector<std::string> words;        // its path, or a name on PATH, and its arguments
    std::filesystem::path library;         // to inject
    std::filesystem::path nvrtc;           // CUPTI is taken from the same toolkit
    std::function<void(bool)> on_running;  // told when it starts, and when it has ended
};

struct ProgramRun {
    Report report;       // of all its processes together
    std::string ending;  // "exit status 3"; empty if it succeeded
};

// With no request, its kernels are timed. Its output goes to standard error.
// `folder` must be empty. Throws InputError if it cannot start or never uses CUDA, or for a launch that
// cannot be taken.
ProgramRun run_injected(const UsersProgram& program, const std::optional<Request>& request,
                        const std::filesystem::path& folder);

}  // namespace warptune::capture
