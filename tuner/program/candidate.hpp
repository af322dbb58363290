// A file that may be a kernel's source, and the evidence for and against that.
#pragma once

#include <optional>

#include "tuner/capture/survey.hpp"
#include "tuner/program/build_unit.hpp"
#include "tuner/variant/source_facts.hpp"

namespace warptune::program {

// A build's unit, once its options have been read. All of these may throw InputError.
class Candidate {
public:
    Candidate(BuildUnit unit, const std::vector<std::string>& given_options);

    const BuildUnit& unit() const { return unit_; }
    // With absolute paths, and without those that do not bear on a kernel.
    std::vector<std::string> options() const;

    // For each kernel, whether the file or a header defines one of its name.
    std::vector<bool> defines(const std::vector<const capture::SurveyedKernel*>& kernels,
                              Compiler& compiler) const;
    // The same for two candidates that would give the same kernel.
    std::string fingerprint(const capture::SurveyedKernel& kernel, Compiler& compiler) const;

    // Nothing if its object file is gone, or holds code that has yet to be linked.
    std::optional<bool> object_has(const capture::SurveyedKernel& kernel) const;
    // Its source or a header, if one was changed after that file was written.
    std::optional<std::filesystem::path> newer_than(const std::filesystem::path& built) const;
    // Runs nvcc on the whole file. False if there is none.
    bool compiles_to(const capture::SurveyedKernel& kernel, int arch, Compiler& compiler) const;

private:
    BuildUnit unit_;
    Problem problem_;  // no more than the source and compiler options
};

// The problem's source or a header, outside `except_in`, if one was changed after that file was written.
std::optional<std::filesystem::path> source_newer_than(const Problem& problem,
                                                       const std::filesystem::path& built,
                                                       const std::filesystem::path& except_in = {});

bool lies_in(const std::filesystem::path& path, const std::filesystem::path& place);

}  // namespace warptune::program
