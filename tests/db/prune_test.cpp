#include "db/prune.hpp"

#include "db/check.hpp"
#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

class PruneTest : public DatabaseTest {
protected:
    // The winner's measurement, and two others.
    void tune(const RunInfo& info, bool finishes = true) const {
        Store store(file);
        const RunId run = store.begin_run(info);
        const Winner winner = sample_winner(info.subject.sizes, info.device.arch);
        store.add(run, {.config = winner.config, .time_us = winner.time_us});
        store.add(run, timed(1, 70));
        store.add(run,
                  {.config = {{"ITEMS", 2}}, .status = Status::fault, .detail = std::string(50000, 'x')});
        store.explain(run, sample_explanation());
        if (finishes) store.finish_run(run, {winner}, 1);
    }

    static RunInfo of_source(const char* hash, int cols = 2048, const Device& device = h100) {
        RunInfo info = sample_run(cols, 1024, device);
        info.subject.source_hash = hash;
        return info;
    }

    // The runs, measurements and winners that went.
    std::array<std::int64_t, 3> prune(const Pruning& pruning) const {
        const RowCounts removed = prune_database(file, pruning).removed;
        EXPECT_THAT(check_database(file).problems, ::testing::IsEmpty());
        return {removed.runs, removed.measurements, removed.winners};
    }

    Match match(int cols, const Device& device = h100) const {
        return Catalog(file).find({.name = "gather", .sizes = {{"cols", cols}}, .device = device}).match;
    }

    using Gone = std::array<std::int64_t, 3>;
};

TEST_F(PruneTest, ByNameLeavesOtherNamesAndGivesTheSpaceBackAsADryRunForetold) {
    RunInfo other = sample_run();
    other.subject.name = "other";
    tune(other);
    const auto before = stored_lines(file);
    tune(sample_run(64, 64, orin));
    const std::string bytes = read_bytes(file);

    const Pruned foretold = prune_database(file, {.name = "gather", .drops_winners = true, .dry_run = true});
    EXPECT_EQ(read_bytes(file), bytes);
    EXPECT_EQ(foretold.removed.measurements, 3);
    EXPECT_EQ(prune({.name = "gather", .drops_winners = true}), (Gone{1, 3, 1}));
    EXPECT_EQ(stored_lines(file), before);
    EXPECT_LT(std::filesystem::file_size(file) + 40000, bytes.size());
    EXPECT_EQ(std::filesystem::file_size(file), foretold.bytes_after);
    EXPECT_EQ(files(), 1);
}

TEST_F(PruneTest, ADeviceMustBeNamedBeyondDoubt) {
    Device replayed = h100;
    replayed.replayed = true;
    for (const Device& device : {h100, h200, orin, replayed}) tune(sample_run(64, 64, device));
    const std::string bytes = read_bytes(file);
    for (const char* doubtful : {"nvidia", "", "sm_9", "A100", "1", "h10", "rin"})
        EXPECT_THROW(prune({.device = doubtful, .drops_winners = true}), InputError) << doubtful;
    EXPECT_THROW(prune({.name = "gathe", .drops_winners = true}), InputError);
    EXPECT_EQ(read_bytes(file), bytes);
    for (const char* one : {"h100", "replay", "sm_87"})
        EXPECT_EQ(prune({.device = one, .drops_winners = true}), (Gone{1, 3, 1})) << one;
    EXPECT_EQ(Catalog(file).list().at(0).run.device.name, h200.name);
}

TEST_F(PruneTest, AgeSparesCurrentWinnersWithTheirMeasurements) {
    tune(of_source("s0"));
    tune(sample_run());
    const auto last = Catalog(file).find({"gather"}).run;
    EXPECT_EQ(prune({.before_ms = 1000}), (Gone{0, 0, 0}));
    EXPECT_EQ(prune({.before_ms = last.finished_at_ms}), (Gone{1, 3, 1}));
    EXPECT_EQ(prune({.before_ms = last.finished_at_ms + 1}), (Gone{0, 2, 0}));
    const Answer answer = Catalog(file).find({"gather"});
    EXPECT_EQ(Catalog(file).measurements(answer.run.id).at(0).config, answer.winner.config);
    EXPECT_TRUE(Catalog(file).explanation(answer.run.id));
}

TEST_F(PruneTest, SupersededTakesOldSourceButNoWinnerThatStillAnswers) {
    tune(of_source("s0"));
    tune(of_source("s0", 64));
    tune(of_source("s0", 64, orin));
    RunInfo old_driver = of_source("s1");
    old_driver.toolchain.driver = 12000;
    tune(old_driver);
    tune(of_source("s1"));
    tune(of_source("s1"));
    tune(of_source("s2"), false);
    // All of the first, and the losers of the second and of the old driver's.
    EXPECT_EQ(prune({.superseded = true}), (Gone{1, 7, 1}));
    EXPECT_EQ(match(2048), Match::exact);
    EXPECT_EQ(match(64), Match::exact);
    EXPECT_EQ(match(64, orin), Match::exact);
    EXPECT_EQ(prune({.name = "gather", .superseded = true, .drops_winners = true}), (Gone{1, 1, 1}));
    EXPECT_EQ(match(64), Match::nearest);
}

TEST_F(PruneTest, LosersGoOnlyOnceTheFinalsHaveSeenThem) {
    tune(of_source("s0"));
    tune(sample_run(), false);
    tune(sample_run());
    tune(sample_run(), false);
    tune(sample_run(64), false);
    EXPECT_EQ(prune({.only_losers = true}), (Gone{0, 6, 0}));
}

TEST_F(PruneTest, RefusesAFileThatATunerHasOpen) {
    EXPECT_THROW(prune({.only_losers = true}), InputError);
    EXPECT_EQ(files(), 0);
    Store store(file);
    const RunId run = store.begin_run(sample_run());
    EXPECT_THAT([&] { prune({.name = "gather"}); },
                ::testing::ThrowsMessage<sql::Error>(::testing::HasSubstr("has it open")));
    store.add(run, timed(1, 1));
    EXPECT_EQ(store.known(run).size(), 1U);
}

// Where a file has no log, nothing shows that a tuner has it open.
TEST_F(PruneTest, ATunerWhoseRunWasRemovedNeverAddsToAnother) {
    Store store(file);
    const RunId removed = store.begin_run(sample_run());
    execute("DELETE FROM runs");
    usleep(2000);
    const RunId other = store.begin_run(sample_run(64));
    EXPECT_THROW(store.add(removed, timed(1, 1)), sql::Error);
    EXPECT_TRUE(store.known(other).empty());
}

}  // namespace
}  // namespace warptune::testing
