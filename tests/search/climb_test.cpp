// The start of a search among derived knobs, where a try costs its own time. The times are made up.
#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <set>

#include "search/strategy.hpp"
#include "tests/search/support.hpp"

namespace warptune::testing {
namespace {

// SPREAD gains a hundredfold, and rules out the knobs that gain without it. The digits gain 5% each.
Space derived_space() {
    std::vector<Knob> knobs{param("SPREAD", "['none', 'lanes', 'warp', 'blocks']"),
                            param("PARTS", "[0, 2, 8, 32, 128]"),
                            param("BLOCK", "[0, 64, 128, 256, 512]"),
                            param("ITEMS", "[1, 2, 4, 8]"),
                            param("RESTRICT", "[False, True]"),
                            param("UNROLL", "[0, 4, 16, 64]")};
    std::ranges::move(digits(4), std::back_inserter(knobs));
    return make_space(
        knobs, {"(SPREAD == 'blocks') == (PARTS > 0)", "SPREAD == 'none' or BLOCK == 0 and ITEMS == 1"});
}

// Against the original's. The least is 0.01.
double relative_time(const Config& config) {
    const std::array spread{1.0, 0.2, 0.03, 0.01 * (1 + 0.3 * std::abs(config[1] - 3))};
    return spread.at(config[0]) * (config[3] == 2 ? 0.8 : 1) * (config[4] ? 1 : 1.3) *
           (config[5] == 2 ? 1 : 1.2) * (config[6] == 1 ? 1 : 1.05) *
           (1 + 0.01 * (config[7] + config[8] + config[9]));
}

// The time, in seconds, until it has 90% of the greatest gain.
double time_to_gain_s(double original_s, std::uint64_t seed) {
    constexpr double overhead_s = 0.01;
    const Space space = derived_space();
    const std::unique_ptr<Strategy> strategy = make_strategy("model", space, {.seed = seed});
    std::vector<Config> seeds{{3, 1},       {2}, {0, 0, 0, 2, 1}, {0, 0, 2, 0, 1, 2}, {0, 0, 1, 0, 0, 3},
                              {0, 0, 0, 1}, {0}};
    for (Config& config : seeds) config.resize(space.knobs().size());
    strategy->begin({seeds, original_s, overhead_s});
    std::deque<Config> waiting;
    double spent_s = 0;
    for (int tries = 0; tries < 1000; tries++, waiting.pop_front()) {
        std::ranges::move(strategy->ask((tries < 4 ? 2 : 8) - waiting.size()), std::back_inserter(waiting));
        EXPECT_TRUE(space.contains(waiting.front()));
        const double time = relative_time(waiting.front());
        spent_s += time * original_s + overhead_s;
        if (time < 0.01 / 0.9) break;
        strategy->tell(waiting.front(), time * original_s);
    }
    return spent_s;
}

TEST(Climb, ReachesMostOfTheGainSoonHoweverSlowTheOriginalIs) {
    for (std::uint64_t seed = 0; seed < 5; seed++) {
        EXPECT_LT(time_to_gain_s(0.01, seed), 1) << seed;
        EXPECT_LT(time_to_gain_s(1, seed), 4) << seed;
    }
}

TEST(Climb, PutsOffTheSeedsOfAKnobThatOnlyLoses) {
    const Space space = derived_space();
    std::vector<Config> seeds;
    for (std::uint16_t parts = 1; parts < 5; parts++)
        for (std::uint16_t unroll = 0; unroll < 4; unroll++) seeds.push_back({3, parts, 0, 0, 0, unroll});
    seeds.push_back({0, 0, 0, 2});
    for (Config& config : seeds) config.resize(space.knobs().size());
    const std::unique_ptr<Strategy> strategy = make_strategy("model", space, {});
    strategy->begin({seeds, 1, 1});
    std::size_t losers = 0;
    for (Config config; (config = strategy->ask(1).at(0)) != seeds.back();) {
        losers += config[0] != 0 ? 1 : 0;
        strategy->tell(config, config[0] != 0 ? 10 : 1);
    }
    EXPECT_EQ(losers, 3U);
}

TEST(Climb, DrawsFewTriesOfADearKnobThatGainsNothing) {
    const Space space = derived_space();
    const auto tries_of_it = [&](std::vector<std::size_t> dear_knobs, double its_time) {
        const std::unique_ptr<Strategy> strategy = make_strategy("model", space, {});
        strategy->begin({{Config(space.knobs().size())}, 1, 1, std::move(dear_knobs)});
        int tries = 0;
        for (int turn = 0; turn < 200; turn++) {
            const Config config = strategy->ask(1).at(0);
            tries += config[3] != 0 ? 1 : 0;
            strategy->tell(config, (config[3] != 0 ? its_time : 1) + 0.001 * config.back());
        }
        return tries;
    };
    EXPECT_LT(4 * tries_of_it({3}, 1.01), 3 * tries_of_it({}, 1.01));
    EXPECT_GT(tries_of_it({3}, 0.5), 100);
}

TEST(Climb, DrawsFewTriesOfWhatHasAlwaysBeenFarSlower) {
    const Space space = derived_space();
    const auto slow_tries = [&](double changed_time) {
        const std::unique_ptr<Strategy> strategy = make_strategy("model", space, {});
        strategy->begin({{Config(space.knobs().size())}, 1, 1});
        int tries = 0;
        for (int batch = 0; batch < 10; batch++)
            for (const Config& config : strategy->ask(40)) {
                const bool is_changed = config[3] != 0;
                tries += is_changed == (changed_time > 1) ? 1 : 0;
                strategy->tell(config, (is_changed ? changed_time : 1) + 0.0001 * config.back());
            }
        return tries;
    };
    // The ranks are the same on both sides, and they are all that the model sees.
    EXPECT_LT(4 * slow_tries(2), 3 * slow_tries(1.2));
    EXPECT_LT(4 * slow_tries(0.1), 3 * slow_tries(0.8));
}

TEST(Climb, UsesUpASmallSpaceWithoutRepeats) {
    const Space space = modal_space();
    const std::unique_ptr<Strategy> strategy = make_strategy("model", space, {});
    strategy->begin({{{1, 0, 0, 0, 1, 0}, {0, 2, 1, 1, 0, 0}}, 1000, 1});
    std::set<Config> seen;
    for (std::vector<Config> asked; !(asked = strategy->ask(3)).empty();)
        for (const Config& config : asked) {
            ASSERT_TRUE(seen.insert(config).second);
            strategy->tell(config, config[0] == 1 ? 1 + config[1] : 1000);
        }
    EXPECT_EQ(static_cast<double>(seen.size()), space.size().count);
}

TEST(Settling, ResetsOnlyWhatStandsInTheWay) {
    const Space space = modal_space();
    EXPECT_EQ(space.settle({0, 3, 2, 1, 2, 1}, {true, false, false, false, false, false}),
              Config({0, 3, 2, 1, 0, 0}));
    EXPECT_EQ(space.settle({1, 0, 0, 0, 0, 0}, {true, false, false, false, false, false}), std::nullopt);
}

}  // namespace
}  // namespace warptune::testing
