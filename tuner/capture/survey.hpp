// Runs a program once, to learn where its GPU time goes and which of its launches are typical.
#pragma once

#include "tuner/capture/program.hpp"

namespace warptune::capture {

struct Survey {
    std::vector<SurveyedKernel> kernels;  // heaviest first
    std::string clock;                    // "CUPTI" or "events"
    int device = 0;                       // the ordinal of the first launch's
    std::uint64_t total_ns = 0;
    std::uint64_t launches = 0;  // that were timed
    double wall_s = 0;
    bool was_stopped = false;  // by the limit
    std::string ending;        // "exit status 3"; empty if it succeeded
    bool was_interrupted = false;
    std::string untimed;  // why some kernel's launches have no time
    std::vector<Compilation> compilations;

    // When to end a later run of a program that was cut short, should it launch less this time.
    double rerun_limit_s() const { return 2 * wall_s + 30; }
};

// The limit counts from the first launch. Throws InputError if the program cannot start or never uses CUDA.
Survey survey_program(const UsersProgram& program, std::optional<double> limit_s = std::nullopt);

// "dsp::energy<float>(float*)" is "dsp::energy", and is "energy" too.
bool is_called(std::string_view name, std::string_view wanted);

}  // namespace warptune::capture
