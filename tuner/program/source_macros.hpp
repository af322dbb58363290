// The macros and overloads of a run's source as it is today, which code that is added to that source must
// mind.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "db/records.hpp"

namespace warptune::program {

struct SourceMacros {
    std::set<std::string> defined;  // by the source or its -D options
    std::set<std::string>
        redefined;  // used by the kernel, and meaning something else by the end of the source
};

// As far as the source can be read. `root` is as in TodaysBuild.
SourceMacros source_macros(const std::filesystem::path& database, const Run& run,
                           const std::filesystem::path& root = {});

// Likewise. Throws InputError if a call in `winners` could mean another function at the end of the source.
void require_todays_overloads(const std::filesystem::path& database, const Run& run,
                              const std::filesystem::path& root, std::string_view winners);

}  // namespace warptune::program
