// Finds the file that each of a program's kernels was compiled from, and its options.
#pragma once

#include "tuner/capture/survey.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/problem/problem.hpp"
#include "tuner/program/source_search.hpp"

namespace warptune::program {

struct FoundSource {
    std::filesystem::path file;
    std::vector<std::string> compiler_options;  // with absolute paths
    bool options_are_guessed = false;
    bool is_proved = false;  // it compiles to the program's very code
    std::string why_not;     // if there is no file
};

struct FoundSources {
    std::vector<FoundSource> kernels;
    std::vector<std::string> notes;
};

// Throws InputError for a search that names what does not exist.
void validate(const SourceSearch& search);

// A source counts only if it is no newer than what was built from it, or compiles to the same code.
// Text that the program gave NVRTC is written into `texts_folder`.
FoundSources find_sources(const std::vector<capture::SurveyedKernel>& kernels, const capture::Survey& survey,
                          const SourceSearch& search, int arch, CompilePool& pool,
                          const std::filesystem::path& texts_folder);

// Why the problem's source, which may have gained other files since it was found, may not be the binary's.
// Empty if there is no such doubt. Files in `own_folder` are warptune's.
std::string why_outdated(const Problem& problem, const std::filesystem::path& binary,
                         const std::filesystem::path& own_folder);

}  // namespace warptune::program
