// What a program gave NVRTC as it ran. The preloaded library leaves a file of it beside its report.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace warptune::capture {

inline constexpr const char* compilation_suffix = ".nvrtc";

struct Compilation {
    std::string source;
    std::map<std::string, std::string> headers;  // those that were given as text, by name
    std::vector<std::string> options;
    std::string folder;           // the current one, which paths among the options start from
    std::set<std::string> codes;  // of the kernels that came out, as SurveyedKernel::code
};

// These throw std::exception for text that is not theirs.
std::string to_text(const Compilation& compilation);
Compilation read_compilation(const std::string& text);

}  // namespace warptune::capture
