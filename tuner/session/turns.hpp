// Shares a run's tries between the search for a drop-in winner and that for a re-laid one.
#pragma once

#include <cstddef>
#include <optional>

namespace warptune {

enum class Stage { over, stalled, searching };  // by their claim on a try

struct Standing {
    Stage stage = Stage::over;
    std::size_t tries = 0;
};

// A search in which everything fails never converges, and must not hold the other up for that.
inline Stage stage_of(bool converged, bool has_winner, std::size_t tries, bool stop_early) {
    constexpr std::size_t most_fruitless_tries = 300;
    if (converged) return stop_early ? Stage::over : Stage::stalled;
    return has_winner || tries < most_fruitless_tries ? Stage::searching : Stage::stalled;
}

// Nothing if both are over. Drop-in gets two tries for each re-laid one, since most callers cannot change
// their data. A stalled search waits for the other, and of two, the one with fewer tries goes next.
inline std::optional<bool> is_relaid_next(Standing drop_in, Standing relaid) {
    if (drop_in.stage != relaid.stage) return relaid.stage > drop_in.stage;
    if (drop_in.stage == Stage::over) return std::nullopt;
    return drop_in.tries > (drop_in.stage == Stage::searching ? 2 : 1) * relaid.tries;
}

}  // namespace warptune
