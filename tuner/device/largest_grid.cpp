#include "tuner/device/largest_grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/arguments.hpp"

namespace warptune {

std::string overrun_advice(const Grid& given, const std::function<bool(const Grid&)>& stays_inside) {
    Grid best{};
    const auto improves = [&](const Grid& grid) {
        if (grid == given || volume(grid) <= volume(best) || !stays_inside(grid)) return false;
        best = grid;
        return true;
    };
    const auto along = [&](std::size_t axis, unsigned blocks) {
        Grid grid = given;
        grid[axis] = blocks;
        return grid;
    };
    // The usual cause first: a block too many along one axis, or along each.
    Grid each_one_less = given;
    for (unsigned& blocks : each_one_less) blocks = std::max(blocks - 1, 1U);
    for (std::size_t axis = 0; axis < 3; axis++) improves(along(axis, given[axis] - 1));
    improves(each_one_less);
    const bool is_one_too_many = volume(best) > 0;
    for (std::size_t axis = 0; axis < 3 && !is_one_too_many; axis++) {
        // Only what would beat the other axes' is worth trying.
        auto good = static_cast<unsigned>(volume(best) / volume(along(axis, 1))) + 1;
        if (!improves(along(axis, good))) continue;
        for (unsigned bad = given[axis] - 1; bad > good + 1;) {
            const unsigned middle = good + (bad - good) / 2;
            (improves(along(axis, middle)) ? good : bad) = middle;
        }
    }
    if (volume(best) == 0)
        return "no smaller grid helps, so check that each buffer's shape covers the launch, and that indices "
               "stay in range";
    return fmt::format(
        "the largest grid that does not is [{}], not [{}]; use that, enlarge the buffer, or add a bounds "
        "check{}",
        fmt::join(best, ", "), fmt::join(given, ", "),
        is_one_too_many ? ". A grid of (n + block) / block has a block too many whenever block divides n"
                        : "");
}

}  // namespace warptune
