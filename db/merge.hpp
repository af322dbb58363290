// Joins the databases of several machines into one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace warptune {

struct Merged {
    std::int64_t runs_added = 0;
    std::int64_t runs_updated = 0;  // were there already, and had gone further in a source
    std::int64_t measurements_added = 0;
};

// Takes in all of every source, or nothing. The sources are only read, and the target is created if need be.
// The result does not depend on the sources' order. Of one subject's winners on one kind of device, those of
// the run that finished last survive, as in a single file.
Merged merge_databases(const std::filesystem::path& target, std::vector<std::filesystem::path> sources);

}  // namespace warptune
