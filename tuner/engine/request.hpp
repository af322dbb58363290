// What a caller asks of the engine. It is plain data, and a field that is left alone has the command's
// default.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "db/records.hpp"
#include "tuner/problem/problem.hpp"
#include "tuner/program/source_search.hpp"
#include "tuner/session/budget.hpp"

namespace warptune {

struct CompileLimits {
    std::optional<std::size_t> jobs;  // processes; by default, as many as cores and free memory allow
    double timeout_s = 60;
};

// One launch of a program, to be kept as a problem file with its data.
struct CaptureRequest {
    std::filesystem::path source;
    std::vector<std::filesystem::path> linked_sources;  // by default, searched for if the kernel needs any
    std::vector<std::string> program;                   // its path, or a name on PATH, and its arguments
    std::string kernel;                           // if empty, the source's kernel with the most GPU time
    std::uint64_t launch = 1;                     // of that kernel
    std::optional<std::string> name;              // of the problem; by default the source's stem
    std::optional<std::filesystem::path> folder;  // by default NAME.capture
    std::vector<std::string> compiler_options;
    std::optional<double> tolerance;
};

// All of a program's kernels that matter.
struct ProgramRequest {
    std::vector<std::string> program;  // its path, or a name on PATH, and its arguments
    program::SourceSearch sources;
    double coverage = 0.95;                       // the share of its GPU time that they are to make up
    std::optional<double> stop_after_s = 10;      // from its first launch; nothing lets it run to its end
    std::optional<std::filesystem::path> folder;  // for the launches; by default PROGRAM.kernels.capture
    std::optional<double> tolerance;
};

// The command's default for a ProgramRequest.
inline constexpr Budget default_program_budget{.seconds = 60, .stop_early = true};

// With neither set, GPU 0; in an MPI job, one for each rank of a host.
struct GpuChoice {
    bool all = false;
    std::optional<int> ordinal;
};

// A recording's answers in place of a GPU's.
struct Replay {
    std::optional<std::filesystem::path> file;  // by default, the one that comes with the template
};

struct Request {
    // Problems are tuned in turn, each with the whole budget. A program's kernels share it.
    std::variant<std::vector<Problem>, CaptureRequest, ProgramRequest> subject;
    std::filesystem::path database = "warptune.db";

    Budget budget = default_budget;
    std::optional<std::string> strategy;  // by default one that suits the budget
    std::uint64_t seed = 0;
    bool fresh = false;          // reuses no stored measurement
    bool bit_identical = false;  // allows only variants with the original's very output
    bool float_math = false;     // allows floats in place of the doubles in a kernel whose data is float

    Objective objective = Objective::time;  // for energy, a second winner is stored beside the fastest
    // Asked for, it comes on top of the budget. By default only a long run on one problem measures it.
    std::optional<bool> measure_energy;

    std::optional<CacheMode> cache;   // else as each problem says
    std::optional<double> timeout_s;  // of one launch
    std::optional<std::uint64_t> max_memory_bytes;

    GpuChoice gpus;
    std::optional<Replay> replay;
    bool record = false;  // the outcome then has a recording
    CompileLimits compiling;
};

}  // namespace warptune
