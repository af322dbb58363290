// The source of a captured kernel that one file does not hold: it calls device functions of other files, or
// takes lambdas.
#pragma once

#include <functional>

#include "tuner/variant/source_facts.hpp"

namespace warptune::capture {

struct JoinedSource {
    std::vector<std::filesystem::path> files;  // the kernel's first
    std::string lambda_structs;

    bool is_one_file() const { return files.size() == 1 && lambda_structs.empty(); }
};

// Throws InputError for a path with a quote in it, or the like.
std::string include_line(const std::string& path);

// A file that includes them all. `spell` gives a path as that file is to have it.
std::string joined_text(const JoinedSource& joined,
                        const std::function<std::string(const std::filesystem::path&)>& spell);

// The one .cu file, other than the joined ones, that defines the device function. It is sought in and below
// the first one's folder and the problem's include folders. Throws InputError.
std::filesystem::path file_defining(const std::string& function, const JoinedSource& joined, Problem problem,
                                    Compiler& compiler);

}  // namespace warptune::capture
