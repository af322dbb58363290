#include "tuner/session/turns.hpp"

#include <gtest/gtest.h>

#include <utility>

namespace warptune::testing {
namespace {

using Tries = std::pair<std::size_t, std::size_t>;

// Drop-in and re-laid tries, after up to 300 more.
Tries share_out(Standing drop_in, Standing relaid) {
    for (int turn = 0; turn < 300; turn++)
        if (const auto to_relaid = is_relaid_next(drop_in, relaid)) (*to_relaid ? relaid : drop_in).tries++;
    return {drop_in.tries, relaid.tries};
}

TEST(Turns, DropInGetsTwoOfThreeWhileBothSearch) {
    EXPECT_EQ(share_out({Stage::searching}, {Stage::searching}), Tries(200, 100));
}

TEST(Turns, AStalledSearchWaitsForTheOther) {
    EXPECT_EQ(share_out({Stage::stalled}, {Stage::searching}), Tries(0, 300));
    EXPECT_EQ(share_out({Stage::searching}, {Stage::stalled}), Tries(300, 0));
}

TEST(Turns, TwoStalledOnesDrawLevel) {
    EXPECT_EQ(share_out({Stage::stalled, 600}, {Stage::stalled, 500}), Tries(700, 700));
}

TEST(Turns, ASearchStallsOnceItConvergesOrHasOnlyFailedForLong) {
    EXPECT_EQ(stage_of(false, true, 5000, true), Stage::searching);
    EXPECT_EQ(stage_of(true, true, 500, false), Stage::stalled);
    EXPECT_EQ(stage_of(true, true, 500, true), Stage::over);
    EXPECT_EQ(stage_of(false, false, 50, true), Stage::searching);
    EXPECT_EQ(stage_of(false, false, 500, true), Stage::stalled);
}

TEST(Turns, OneThatIsOverGetsNothing) {
    EXPECT_EQ(share_out({Stage::over}, {Stage::stalled}), Tries(0, 300));
    EXPECT_EQ(share_out({Stage::stalled}, {Stage::over}), Tries(300, 0));
    EXPECT_EQ(share_out({Stage::over}, {Stage::over}), Tries(0, 0));
}

}  // namespace
}  // namespace warptune::testing
