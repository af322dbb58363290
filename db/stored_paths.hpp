// People check databases and exports in, so the paths in them are relative to their own folders.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "db/explanation.hpp"
#include "db/records.hpp"

namespace warptune {

// How a file at `holder` names `path`.
std::string path_from(const std::filesystem::path& holder, const std::filesystem::path& path);

// Changes paths into the form that a database has, or back.
class StoredPaths {
public:
    // Absolute paths get a form that starts with "./" or "../".
    static StoredPaths into(const std::filesystem::path& database);
    // Those get absolute again. Earlier releases stored absolute ones, which stay.
    static StoredPaths out_of(const std::filesystem::path& database);

    std::string path(std::string given) const;
    // Of a compiler. The place of the host's compiler is not stored.
    std::vector<std::string> options(std::vector<std::string> given) const;
    void change(Plan& plan) const;
    void change(Explanation& explanation) const;

private:
    StoredPaths(std::filesystem::path database, bool stores)
        : database_(std::move(database)), stores_(stores) {}

    std::filesystem::path database_;
    bool stores_;
};

}  // namespace warptune
