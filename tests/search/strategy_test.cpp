#include "search/strategy.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "search/recorded.hpp"
#include "search/strategies/results.hpp"
#include "tests/search/support.hpp"

namespace warptune::testing {
namespace {

using Timer = std::function<std::optional<double>(const Config&)>;

// Least, at 1, where parameter i has its value number (3 * i + 5) % 10. Some configurations fail.
std::optional<double> bowl(const Config& config) {
    if (config[0] + config[1] < 3) return std::nullopt;
    double time = 1;
    for (std::size_t i = 0; i < config.size(); i++)
        time += std::abs(config[i] - static_cast<int>((3 * i + 5) % 10)) / 20.0;
    return time;
}

// Drives a strategy as a session does: many tries outstanding, and noisy results in any order.
struct Loop {
    Space space;
    std::unique_ptr<Strategy> strategy;
    Timer timer;
    std::size_t outstanding = 1;
    std::set<Config> seen;
    double best = INFINITY;

    // Until the budget or the space is used up, or `stop` says so.
    void run(
        std::size_t budget, const std::function<bool()>& stop = [] { return false; }) {
        std::mt19937_64 random(1);
        std::vector<Config> waiting;
        while (!stop()) {
            for (const Config& config :
                 strategy->ask(std::min(outstanding - waiting.size(), budget - seen.size()))) {
                ASSERT_TRUE(space.contains(config));
                ASSERT_TRUE(seen.insert(config).second) << space.describe(config) << " came twice";
                waiting.push_back(config);
            }
            if (waiting.empty()) return;
            std::swap(waiting[random_below(random, waiting.size())], waiting.back());
            std::optional<double> time = timer(waiting.back());
            if (time) {
                best = std::min(best, *time);
                *time *= 1 + static_cast<double>(random_below(random, 100)) / 10000;
            }
            strategy->tell(waiting.back(), time);
            waiting.pop_back();
        }
    }
};

Loop make_loop(const std::string& name, const Space& space, Timer timer, std::size_t outstanding) {
    return {space, make_strategy(name, space, {.seed = 1}), std::move(timer), outstanding};
}

class EveryStrategy : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Strategy, EveryStrategy, ::testing::ValuesIn(strategy_names()),
                         [](const auto& test) { return test.param; });

TEST_P(EveryStrategy, CoversASmallSpaceOnce) {
    for (const Space& space : {modal_space(), make_space({}), make_space(digits(2), {"p0 > 9"})}) {
        for (const bool failing : {false, true}) {
            const Timer timer = [&](const Config& config) {
                return failing ? std::nullopt
                               : std::optional(1.0 + static_cast<double>(ConfigHash()(config) % 7));
            };
            Loop loop = make_loop(GetParam(), space, timer, 30);
            loop.run(1000);
            EXPECT_EQ(loop.seen.size(), space.size().count);
        }
    }
}

TEST_P(EveryStrategy, StartsWithTheHintsAndSkipsWhatItWasTold) {
    const Space space = make_space(digits(2), {"p0 != p1"});
    const auto strategy =
        make_strategy(GetParam(), space, {.hints = {{4, 2}, {3, 3}, {1}, {0, 1}, {4, 2}, {9, 0}}});
    strategy->tell({0, 1}, 2.0);
    strategy->tell({0, 1}, 3.0);
    strategy->tell({5, 5, 5}, 1.0);
    EXPECT_EQ(strategy->ask(2), (std::vector<Config>{{4, 2}, {9, 0}}));
    EXPECT_EQ(strategy->ask(1000).size(), 87U);
}

TEST_P(EveryStrategy, FollowsItsSeedInASpaceTooLargeToList) {
    const Space space = make_space(digits(12), {"p0 + p1 < 16", "p2 != p11"});
    Loop first = make_loop(GetParam(), space, bowl, 8);
    Loop second = make_loop(GetParam(), space, bowl, 8);
    first.run(40);
    second.run(40);
    EXPECT_EQ(first.seen.size(), 40U);
    EXPECT_EQ(first.seen, second.seen);
    EXPECT_NE(make_strategy(GetParam(), space, {.seed = 1})->ask(5),
              make_strategy(GetParam(), space, {.seed = 2})->ask(5));
}

TEST(Strategy, AnUnknownNameGetsASuggestion) {
    EXPECT_THAT(input_error([] { make_strategy("randon", modal_space(), {}); }),
                ::testing::HasSubstr("mean 'random'"));
}

TEST(Strategy, SearchesCrossIntoAModeThatNeedsSeveralChanges) {
    std::vector<Knob> params = digits(6);
    params.push_back(param("MODE", "['direct', 'staged']"));
    params.push_back(param("TILE", "[0, 16]"));
    const Space space =
        make_space(params, {"(TILE > 0) == (MODE == 'staged')",
                            "MODE == 'direct' or p0 == 0 and p1 == 0 and p2 == 0 and p3 == 0"});
    for (const char* name : {"model", "local"}) {
        Loop loop = make_loop(
            name, space, [](const Config& config) { return 2.0 - config[6] + config[5] / 10.0; }, 4);
        loop.run(200, [&] { return loop.best == 1; });
        EXPECT_EQ(loop.best, 1) << name;
    }
}

TEST(ModelSearch, FindsTheOptimumOfAHugeSpaceWithAFullPipelineAndThenConverges) {
    Loop loop = make_loop("model", make_space(digits(8), {"p2 != p7"}), bowl, 100);
    loop.run(3000, [&] { return loop.strategy->converged(); });
    EXPECT_EQ(loop.best, 1);
    EXPECT_GT(loop.seen.size(), 600U);
    EXPECT_LT(loop.seen.size(), 3000U);
}

TEST(ModelSearch, LeavesAWidePlateauForANarrowOptimum) {
    std::vector<Knob> params = digits(6);
    params.push_back(param("MODE", "['wide', 'narrow']"));
    const Space space = make_space(params);
    const Timer timer = [](const Config& config) {
        const double distance = bowl(Config(config.begin(), config.end() - 1)).value_or(3) - 1;
        return config.back() == 0 ? 1.02 - distance / 100 : 0.9 + distance / 4;
    };
    for (std::uint64_t seed = 0; seed < 5; seed++) {
        Loop loop{space, make_strategy("model", space, {.seed = seed}), timer, 32};
        loop.run(400, [&] { return loop.best < 0.95; });
        EXPECT_LT(loop.best, 0.95) << seed;
    }
}

TEST(ModelSearch, BuildsOnThousandsOfEarlierResults) {
    Loop loop = make_loop("model", make_space(digits(6)), bowl, 1);
    std::mt19937_64 random(1);
    for (int i = 0; i < 3000; i++) {
        const Config config = loop.space.sample(random).value();
        loop.strategy->tell(config, bowl(config));
        loop.seen.insert(config);
    }
    EXPECT_FALSE(loop.strategy->converged());
    loop.run(loop.seen.size() + 40);
    EXPECT_EQ(loop.best, 1);
}

TEST(ModelSearch, KnowsTheRivalForEachParameterAlsoAfterARetiming) {
    ResultLog log;
    std::mt19937_64 random(1);
    const Space space = make_space(digits(2));
    for (int i = 0; i < 300; i++) {
        log.record(space.sample(random).value(), static_cast<double>(1 + random_below(random, 40)));
        for (std::size_t param = 0; param < 2; param++) {
            const auto differs = [&](std::size_t number) {
                return log.config(number)[param] != log.config(log.best())[param];
            };
            double least = INFINITY;
            for (std::size_t number = 0; number < log.size(); number++)
                if (differs(number)) least = std::min(least, log.time(number));
            const std::optional<std::size_t> rival = log.rivals()[param];
            ASSERT_EQ(rival && differs(*rival) ? log.time(*rival) : INFINITY, least) << i;
        }
    }
}

RecordedSpace recorded_bowl(bool reversed) {
    const Space space = make_space(digits(4), {"p0 != p3", "p2 < 3"});
    std::vector<Config> configs = space.list(10000).value();
    if (reversed) std::ranges::reverse(configs);
    std::vector<Scope> rows;
    std::vector<std::optional<double>> times;
    for (const Config& config : configs) {
        rows.push_back(space.values(config));
        times.push_back(bowl(config));
    }
    return {rows, times};
}

TEST(Replay, TheModelNeedsFewerTriesThanLocalSearchAndThatFewerThanRandom) {
    const RecordedSpace recorded = recorded_bowl(false);
    const auto score = [&](const char* name) {
        double sum = 0;
        for (int seed = 0; seed < 8; seed++) sum += replay(recorded, name, 50, seed).back();
        return sum / 8;
    };
    EXPECT_GT(score("model"), 0.99);
    EXPECT_GT(score("model"), score("local"));
    EXPECT_GT(score("local"), score("random"));
}

TEST(Replay, DependsOnTheSeedAndNotOnTheOrderOfRows) {
    const RecordedSpace recorded = recorded_bowl(false);
    const std::vector<double> curve = replay(recorded, "model", 30, 5, 4);
    EXPECT_EQ(curve.size(), 30U);
    EXPECT_TRUE(std::ranges::is_sorted(curve));
    EXPECT_EQ(replay(recorded_bowl(true), "model", 30, 5, 4), curve);
    EXPECT_NE(replay(recorded, "model", 30, 6, 4), curve);
}

TEST(Replay, FailuresCountAsTriesAndRepeatsGiveTheirMedian) {
    const RecordedSpace recorded({{{"a", 3}}, {{"a", 1}}, {{"a", 2}}, {{"a", 3}}, {{"a", 3}}},
                                 {1, {}, 8, 2, 9});
    EXPECT_THAT(replay(recorded, "exhaustive", 100, 0), ::testing::ElementsAre(0, 0.25, 1));
    EXPECT_THAT(input_error([] {
                    RecordedSpace({{{"a", 1}}, {{"b", 1}}}, {1, 1});
                }),
                ::testing::HasSubstr("configuration 2 has other parameters"));
}

}  // namespace
}  // namespace warptune::testing
