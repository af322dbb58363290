// The macros and overloads of a run's source as it is today, which code that is added to that source must
// mind.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "db/origin.hpp"
#include "db/records.hpp"
#include "tuner/source/unit.hpp"

namespace warptune::program {

struct SourceMacros {
    // By the source or its -D options.
    std::set<std::string> defined;
    // Used by the kernel, and meaning something else by the end of the source.
    std::set<std::string> redefined;
};

// A source that cannot be read has only its -D options, and no overloads.
class TodaysSource {
public:
    // `root` is as in TodaysBuild.
    TodaysSource(const std::filesystem::path& database, const Run& run,
                 const std::filesystem::path& root = {});

    SourceMacros macros() const;
    // Throws InputError if a call in `winners` could mean another function at the end of the source.
    void require_same_overloads(std::string_view winners) const;

private:
    std::string name_;
    Origin origin_;
    std::optional<SourceFiles> files_;
    std::optional<Unit> unit_;
};

}  // namespace warptune::program
