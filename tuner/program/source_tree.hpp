// Stands in for the record of a build: the .cu files in a folder, and the include folders that they need.
#pragma once

#include <map>

#include "tuner/program/build_unit.hpp"

namespace warptune::program {

class SourceTree {
public:
    // A file, or all in and below a folder, the nearest first and up to a limit.
    explicit SourceTree(const std::filesystem::path& place);

    const std::vector<std::filesystem::path>& sources() const { return sources_; }

    // With an -I for each header that is not found otherwise, and that just one file here could be.
    // Throws InputError if the source cannot be read.
    BuildUnit guess_unit(const std::filesystem::path& source, const std::vector<std::string>& given) const;

private:
    std::vector<std::filesystem::path> folders_holding(const std::filesystem::path& header) const;

    std::vector<std::filesystem::path> sources_;
    std::multimap<std::string, std::filesystem::path> files_;  // by name
};

}  // namespace warptune::program
