// The sources and headers in and below the current folder, any of which may be part of the program.
#pragma once

#include <optional>

#include "tuner/patch/users_file.hpp"

namespace warptune::patch {

class FolderFiles {
public:
    explicit FolderFiles(UsersFiles& files) : files_(files) {}

    // Those that have the word in them. What warptune wrote is left out.
    const std::vector<const UsersFile*>& naming(std::string_view word);

private:
    UsersFiles& files_;
    std::optional<std::vector<std::filesystem::path>> paths_;
    std::map<std::string, std::vector<const UsersFile*>> by_word_;
};

}  // namespace warptune::patch
