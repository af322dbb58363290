// Winners for energy in the database.
#include "db/catalog.hpp"
#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

class EnergyWinnerTest : public DatabaseTest {
protected:
    void SetUp() override { execute(released_format(3)); }

    Answer find_for_energy() const {
        return Catalog(file).find({.name = "gather", .objective = Objective::energy});
    }

    void expect_none() const {
        EXPECT_THAT([&] { find_for_energy(); },
                    ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("no winner for energy")));
    }
};

TEST_F(EnergyWinnerTest, IsGivenOnlyOnRequest) {
    const Winner winner = find_for_energy().winner;
    EXPECT_EQ(winner.config.at("ITEMS"), Value(2));
    EXPECT_EQ(winner.energy.value().joules.high, 0.021);
    EXPECT_EQ(winner.plan.ptx, ".version 8.1\n");
    EXPECT_EQ(Catalog(file).find({"gather"}).winner.config.at("ITEMS"), Value(4));
}

TEST_F(EnergyWinnerTest, GoesWhenAnEarlierReleaseRemovesTheFastest) {
    execute("PRAGMA foreign_keys = ON; DELETE FROM winners");
    EXPECT_EQ(count_rows(sql::Connection(file, sql::Access::read)).winners, 0);
}

TEST_F(EnergyWinnerTest, OutlastsARunForTimeUnlessThatFindsItWrong) {
    Store store(file);
    store_winner(store, sample_run(), 8);
    const Scope config = find_for_energy().winner.config;
    const RunId run = store.begin_run(sample_run());
    store.add(run, {.config = config, .status = Status::mismatch});
    store.finish_run(run, {sample_winner(sample_run().subject.sizes)}, 1);
    expect_none();
}

TEST_F(EnergyWinnerTest, WithFloatsForDoublesOutlastsOnlyARunThatTookThemToo) {
    Winner fastest = sample_winner(sample_run().subject.sizes);
    fastest.plan.narrows_doubles = true;
    Winner thrifty = find_for_energy().winner;
    thrifty.plan.narrows_doubles = true;
    Store store(file);
    store.finish_run(store.begin_run(sample_run()), {fastest, thrifty}, 1);
    store.finish_run(store.begin_run(sample_run()), {fastest}, 1);
    EXPECT_TRUE(find_for_energy().winner.plan.narrows_doubles);
    store_winner(store, sample_run());
    expect_none();
}

TEST_F(EnergyWinnerTest, DoesNotOutlastAnotherPowerMode) {
    RunInfo other = sample_run();
    other.toolchain.power_mode = "15W";
    Store store(file);
    store_winner(store, other);
    expect_none();
}

}  // namespace
}  // namespace warptune::testing
