// Removes results from a database, and gives their space back.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "db/rows.hpp"

namespace warptune {

// A run is chosen if it meets every condition that is given.
struct Pruning {
    std::optional<std::string> name;
    std::optional<std::string> device;  // a stored name or words of one, "sm_90" or "replay"
    std::optional<std::int64_t> before_ms;
    bool superseded = false;  // see succession.hpp

    bool only_losers = false;    // measurements of finished searches go, and nothing else
    bool drops_winners = false;  // else current winners stay, with their own measurements
    bool dry_run = false;
};

struct Pruned {
    RowCounts removed;
    std::int64_t spared_winners = 0;  // of chosen runs
    std::int64_t bytes_before = 0;
    std::int64_t bytes_after = 0;
};

// Throws InputError for a name or device that is not stored. Refuses a file that a tuner has open.
Pruned prune_database(const std::filesystem::path& file, const Pruning& pruning);

}  // namespace warptune
