// Turns one launch of a running program into a problem file with its data, and proves it by replaying it.
#pragma once

#include <functional>

#include "tuner/capture/program.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/problem/problem.hpp"

namespace warptune::capture {

struct ListedKernel {
    std::string name;  // with its parameters only if the program launches an overload of it too
    std::string declaration;
    KernelTime time;
    bool in_source = false;
};

struct CaptureOptions {
    std::filesystem::path source;
    std::vector<std::filesystem::path> linked_sources;  // with device functions that it calls
    std::string kernel;        // if empty, or the name of several, the heaviest that fits
    std::uint64_t launch = 1;  // of that kernel
    UsersProgram program;
    std::vector<std::string> compiler_options;
    std::optional<double> tolerance;
    std::filesystem::path folder;
    std::string name;  // of the problem

    // The program's kernels, heaviest first, if it had to be run to choose one.
    std::function<void(const std::vector<ListedKernel>&)> on_listing;
    std::function<void(const std::string&)> on_note;
};

struct Capture {
    std::filesystem::path problem_file;
    std::string kernel;
    std::uint64_t data_bytes = 0;
};

// Throws InputError for a launch that cannot be replayed, and then leaves the folder as it was.
Capture capture_launch(const CaptureOptions& options, CompilePool& pool);

}  // namespace warptune::capture
