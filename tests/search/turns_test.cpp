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

TEST(Turns, ASearchThatHasConvergedWaitsForTheOther) {
    EXPECT_EQ(share_out({Stage::converged}, {Stage::searching}), Tries(0, 300));
    EXPECT_EQ(share_out({Stage::searching}, {Stage::converged}), Tries(300, 0));
}

TEST(Turns, TwoThatHaveConvergedDrawLevel) {
    EXPECT_EQ(share_out({Stage::converged, 600}, {Stage::converged, 500}), Tries(700, 700));
}

TEST(Turns, OneThatIsOverGetsNothing) {
    EXPECT_EQ(share_out({Stage::over}, {Stage::converged}), Tries(0, 300));
    EXPECT_EQ(share_out({Stage::converged}, {Stage::over}), Tries(300, 0));
    EXPECT_EQ(share_out({Stage::over}, {Stage::over}), Tries(0, 0));
}

}  // namespace
}  // namespace warptune::testing
