// The order in which rivals are timed.
#include "tuner/device/fair_order.hpp"

#include <gtest/gtest.h>

#include <set>

namespace warptune {
namespace {

TEST(FairOrder, GivesEachRunnerEveryTurnAndEveryPlaceInABatch) {
    for (std::size_t batch = 1; batch <= 8; batch++)
        for (std::size_t runners = 1; runners <= 17; runners++) {
            const std::vector<std::size_t> order = fair_order(runners, batch, batch);
            std::set<std::pair<std::size_t, std::size_t>> turns, places;
            for (std::size_t k = 0; k < order.size(); k++) {
                turns.emplace(order[k], k / runners);
                places.emplace(order[k], k % batch);
            }
            EXPECT_EQ(turns.size(), runners * batch) << runners << " in batches of " << batch;
            EXPECT_EQ(places.size(), runners * batch) << runners << " in batches of " << batch;
        }
}

}  // namespace
}  // namespace warptune
