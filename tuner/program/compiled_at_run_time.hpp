// The sources of kernels that a program compiles with NVRTC as it runs.
#pragma once

#include "tuner/program/sources.hpp"

namespace warptune::program {

// Writes the text that gave the kernel's very code into a subfolder of `folder`. The given options follow
// the program's own.
FoundSource source_given_to_nvrtc(const capture::SurveyedKernel& kernel, const capture::Survey& survey,
                                  const std::vector<std::string>& given_options,
                                  const std::filesystem::path& folder);

}  // namespace warptune::program
