// Reads a program's kernel from its source, with the lambdas and the other files' functions that it needs.
#pragma once

#include "tuner/capture/folder.hpp"
#include "tuner/capture/joined_source.hpp"
#include "tuner/capture/protocol.hpp"

namespace warptune::capture {

struct KernelPlace {
    std::filesystem::path source;
    std::vector<std::filesystem::path> linked_sources;  // with device functions that it calls
    std::vector<std::string> compiler_options;
};

struct ExaminedKernel {
    Problem problem;     // no more than the source, the kernel and compiler options
    std::string source;  // as the problem file is to name it
    SourceFacts facts;
    WantedKernel wanted;  // with no launches
    std::vector<std::string> notes;
};

// With no kernel. These all throw InputError.
Problem bare_problem(const KernelPlace& place);

KernelName kind_of_kernel(const KernelPlace& place, const std::string& kernel, Compiler& compiler);
// What a problem file calls a kernel that the program launches.
std::string name_in_source(const KernelPlace& place, const SurveyedKernel& kernel, Compiler& compiler);

// If one file does not hold it all, `joined_file` is written in the folder's data.
ExaminedKernel examine_kernel(const KernelPlace& place, const std::string& kernel, CaptureFolder& folder,
                              const std::string& joined_file, Compiler& compiler);

}  // namespace warptune::capture
