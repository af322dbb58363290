// How much a tuning run may try.
#pragma once

#include <cstddef>
#include <optional>

namespace warptune {

// With neither limit, the whole space is tried.
struct Budget {
    std::optional<double> seconds;     // for the whole run, finals included
    std::optional<std::size_t> count;  // of configurations, those from earlier runs included
    bool stop_early = false;           // once further gain is unlikely
};

inline constexpr Budget default_budget{.seconds = 30, .stop_early = true};

}  // namespace warptune
