// Shares a run's tries between the search for a drop-in winner and that for a re-laid one.
#pragma once

#include <cstddef>
#include <optional>

namespace warptune {

enum class Stage { over, converged, searching };  // by their claim on a try

struct Standing {
    Stage stage = Stage::over;
    std::size_t tries = 0;
};

// Nothing if both are over. Drop-in gets two tries for each re-laid one, since most callers cannot change
// their data. A search that has converged waits for the other, and the two then share what is left evenly.
inline std::optional<bool> is_relaid_next(Standing drop_in, Standing relaid) {
    if (drop_in.stage != relaid.stage) return relaid.stage > drop_in.stage;
    if (drop_in.stage == Stage::over) return std::nullopt;
    return drop_in.tries > (drop_in.stage == Stage::searching ? 2 : 1) * relaid.tries;
}

}  // namespace warptune
