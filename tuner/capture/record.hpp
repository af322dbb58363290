// Keeps typical launches of many kernels as problem files, from one run of their program. It runs once more
// for the first launches of any kernel whose typical ones change nothing, or write only NaN.
#pragma once

#include "tuner/capture/program.hpp"
#include "tuner/compile/pool.hpp"

namespace warptune::capture {

struct KernelToRecord {
    SurveyedKernel kernel;
    std::vector<std::size_t> groups{0};  // which of its groups
    std::string name;  // of its problems, which differ in their sizes; unique, and fit to name a file
    std::filesystem::path source;
    std::vector<std::filesystem::path> linked_sources;  // by default, searched for if the kernel needs any
    std::vector<std::string> compiler_options;
};

struct RecordOptions {
    UsersProgram program;
    std::vector<KernelToRecord> kernels;
    std::filesystem::path folder;  // an earlier recording there is replaced as a whole
    std::optional<double> tolerance;
    std::optional<std::uint64_t> most_bytes;  // by default, what the disk has room for
    bool stop_when_recorded = false;          // ends the program once it has all
    std::optional<double> limit_s;            // ends it anyway, that long after its first launch
    std::function<void(const std::string&)> on_note;
};

struct RecordedLaunch {
    std::size_t kernel = 0;  // among the options'
    std::size_t group = 0;   // among that kernel's
    std::string refusal;     // why it could not be recorded or replayed; if so, the rest is not set
    std::filesystem::path problem_file;
};

struct Recording {
    std::vector<RecordedLaunch> launches;  // in the options' order
    std::uint64_t data_bytes = 0;
    std::string ending;  // "exit status 3"; empty if the program succeeded
};

// Throws InputError only if the folder cannot be used or the program cannot be run.
Recording record_launches(const RecordOptions& options, CompilePool& pool);

}  // namespace warptune::capture
