// A space whose every time is known, and the replay of a strategy on it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "search/space.hpp"

namespace warptune {

class RecordedSpace {
public:
    // A time for each row, in any one unit, or none where it failed. A combination with no row is ruled
    // out, and one with several takes their median. Knobs and their values are sorted, so the order
    // of the rows tells a strategy nothing. Throws InputError if rows differ in their names or all failed.
    RecordedSpace(const std::vector<Scope>& rows, const std::vector<std::optional<double>>& times);

    const Space& space() const { return space_; }
    std::optional<double> time(const Config& config) const;
    double best_time() const { return best_time_; }

private:
    Space space_;
    std::unordered_map<Config, double, ConfigHash> times_;
    double best_time_ = 0;
};

// The optimum's time over the best time found, after each try. Failures count as tries, and it is 0 until
// one succeeds. It has `budget` entries, or one for each configuration if those are fewer. The strategy
// proposes `batch` configurations before it hears their times.
std::vector<double> replay(const RecordedSpace& recorded, std::string_view strategy_name, std::size_t budget,
                           std::uint64_t seed, std::size_t batch = 1);

}  // namespace warptune
