// What a patch does to files: as a unified diff, or done.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warptune::patch {

struct FileChange {
    std::filesystem::path path;         // from the current folder
    std::optional<std::string> before;  // nothing for a new file
    std::optional<std::string> after;   // nothing for one that is removed
};

// For `patch -p1` and `git apply`.
std::string unified_diff(const std::vector<FileChange>& changes);

// Makes all of them, or none and throws: InputError for a place that cannot be written.
void write_changes(const std::vector<FileChange>& changes);

}  // namespace warptune::patch
