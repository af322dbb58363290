#include "db/merge.hpp"

#include <random>

#include "db/check.hpp"
#include "db/prune.hpp"
#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

using Files = std::vector<std::filesystem::path>;

class MergeTest : public DatabaseTest {
protected:
    std::filesystem::path board(const std::string& name, const RunInfo& info, int items) const {
        Store store(scratch / name);
        const RunId run = store_winner(store, info, items);
        store.add(run, timed(items, 50));
        store.explain(run, sample_explanation());
        return scratch / name;
    }

    // While its tuner is still at work. In a child, since closing the file here would drop that tuner's
    // locks.
    std::filesystem::path snapshot(const std::filesystem::path& live, const std::string& name) const {
        sql::Connection(live, sql::Access::write).execute("PRAGMA wal_checkpoint");
        EXPECT_TRUE(succeeded(in_child([&] { std::filesystem::copy_file(live, scratch / name); })));
        return scratch / name;
    }

    Value winning_items(const Device& device) const {
        return Catalog(file).find({.name = "gather", .device = device}).winner.config.at("ITEMS");
    }
};

TEST_F(MergeTest, KeepsEveryCellOfEveryBoardAndTouchesNone) {
    const Files boards{board("a.db", sample_run(), 2), board("b.db", sample_run(64, 64, orin), 3)};
    const std::string before = read_bytes(boards[0]) + read_bytes(boards[1]);
    const Merged merged = merge_databases(file, boards);
    EXPECT_EQ(merged.runs_added, 2);
    EXPECT_EQ(merged.measurements_added, 2);
    std::multiset<std::string> both = stored_lines(boards[0]);
    both.merge(stored_lines(boards[1]));
    EXPECT_EQ(stored_lines(file), both);
    EXPECT_EQ(winning_items(orin), Value(3));
    EXPECT_EQ(read_bytes(boards[0]) + read_bytes(boards[1]), before);
    EXPECT_EQ(files(), 3);
}

TEST_F(MergeTest, TwiceOrIntoItselfChangesNothing) {
    const Files boards{board("a.db", sample_run(), 2), board("b.db", sample_run(), 3)};
    merge_databases(file, boards);
    const auto once = stored_lines(file);
    const Merged again = merge_databases(file, {boards[1], boards[0], file, boards[1]});
    EXPECT_EQ(again.runs_added + again.runs_updated + again.measurements_added, 0);
    EXPECT_EQ(stored_lines(file), once);

    const std::string bytes = read_bytes(file);
    std::filesystem::create_symlink(file, scratch / "link.db");
    merge_databases(file, {scratch / "link.db"});
    EXPECT_EQ(read_bytes(file), bytes);
}

TEST_F(MergeTest, TheLastRunsWinnersSurviveAndARerunKnowsAllBoardsMeasurements) {
    const Files boards{board("a.db", sample_run(), 2), board("b.db", sample_run(), 3)};
    sql::Connection(boards[0], sql::Access::write).execute("UPDATE runs SET finished_at_ms = 4e12");
    merge_databases(file, boards);
    EXPECT_EQ(winning_items(h100), Value(2));
    Store store(file);
    EXPECT_EQ(store.known(store_winner(store, sample_run(), 5)).size(), 2U);
    merge_databases(file, boards);
    EXPECT_EQ(winning_items(h100), Value(5)) << "a board's clock that is ahead does not beat a later rerun";
}

TEST_F(MergeTest, ARunThatHasFinishedSinceIsBroughtUpToDate) {
    const std::filesystem::path live = scratch / "live.db";
    Store store(live);
    const RunId run = store.begin_run(sample_run());
    store.add(run, timed(1, 10));
    merge_databases(file, {live});
    EXPECT_TRUE(Catalog(file).list().at(0).winners.empty());

    store.add(run, timed(4, 50));
    store.add(run, {.config = {{"ITEMS", 1}}, .status = Status::mismatch});
    store.explain(run, sample_explanation());
    store.finish_run(run, {sample_winner(sample_run().subject.sizes)}, 3);
    const Merged merged = merge_databases(file, {live});
    EXPECT_EQ(merged.runs_added, 0);
    EXPECT_EQ(merged.runs_updated, 1);
    EXPECT_EQ(merged.measurements_added, 1);
    EXPECT_EQ(stored_lines(file), stored_lines(live));
}

TEST_F(MergeTest, TheOrderOfTheSourcesDoesNotMatter) {
    Files sources;
    for (const int number : {0, 1}) {
        const std::filesystem::path live = scratch / ("board" + std::to_string(number));
        Device device = orin;
        device.memory_bytes >>= number;
        {
            Store store(live);
            for (const int cols : {64, 128, 64}) {
                const RunInfo info = sample_run(cols, 64, device);
                const RunId run = store.begin_run(info);
                store.add(run, timed(1, 10));
                sources.push_back(snapshot(live, "copy" + std::to_string(sources.size())));
                store.add(run, {.config = {{"ITEMS", 1}}, .status = Status::fault});
                store.finish_run(run, {sample_winner(info.subject.sizes, 87, 2 + number)}, 1);
            }
        }
        // The boards' last runs end in the same millisecond.
        sql::Connection(live, sql::Access::write)
            .execute("UPDATE runs SET finished_at_ms = 4e12 WHERE id = (SELECT max(id) FROM runs)");
        sources.push_back(live);
    }
    merge_databases(file, sources);
    EXPECT_EQ(check_database(file).rows.winners, 2);
    std::mt19937 random(1);
    for (int round = 0; round < 6; round++) {
        std::shuffle(sources.begin(), sources.end(), random);
        const std::filesystem::path other = scratch / ("merged" + std::to_string(round));
        merge_databases(other, sources);
        EXPECT_EQ(stored_lines(other), stored_lines(file));
    }
}

TEST_F(MergeTest, TakesEveryReleasedFormatFromAReadOnlyFolder) {
    for (std::size_t format = 1; format <= 2; format++) {
        std::filesystem::remove(file);
        execute(released_format(format));
        const Scratch elsewhere;
        std::filesystem::permissions(elsewhere.folder(), std::filesystem::perms::all);
        EXPECT_TRUE(succeeds_read_only([&] { merge_databases(elsewhere / "all.db", {file}); }));
        { const Store migrates(file); }
        EXPECT_EQ(stored_lines(elsewhere / "all.db"), stored_lines(file));
    }
}

TEST_F(MergeTest, TakesAllOrNothing) {
    const std::filesystem::path good = board("good.db", sample_run(64, 64), 2);
    const std::filesystem::path bad = board("bad.db", sample_run(), 3);
    EXPECT_THROW(merge_databases(file, {good, scratch / "none.db"}), InputError);
    EXPECT_FALSE(std::filesystem::exists(file));

    merge_databases(file, {bad});
    const auto before = stored_lines(file);
    for (const auto& [edit, why] : {std::pair{"UPDATE devices SET name = 'edited'", "has been edited"},
                                    {"UPDATE winners SET plan = '{'", "damaged (winners, row"},
                                    {"UPDATE format SET number = 99", "newer warptune"}}) {
        sql::Connection(bad, sql::Access::write).execute(edit);
        EXPECT_THAT(([&] {
                        merge_databases(file, {good, bad});
                    }),
                    ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(why)));
        EXPECT_EQ(stored_lines(file), before);
    }

    sql::Connection(good, sql::Access::write).execute("UPDATE winners SET cubin = zeroblob(1000000)");
    {
        const FileSizeLimit full_disk(300000);
        EXPECT_THROW(merge_databases(file, {good}), sql::Error);
    }
    EXPECT_EQ(stored_lines(file), before);
}

TEST_F(MergeTest, AKillLeavesAllOfAMergeOrAPruneOrNone) {
    const Files boards{board("a.db", sample_run(), 2), board("b.db", sample_run(64, 64, orin), 3)};
    { const Store empty(file); }
    std::mt19937 random(1);
    for (int round = 0; round < 40; round++) {
        const pid_t child = in_child([&] {
            while (true) {
                merge_databases(file, boards);
                prune_database(file, {.name = "gather", .drops_winners = true});
            }
        });
        usleep(random() % 60000);
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
        const Checkup checkup = check_database(file);
        ASSERT_THAT(checkup.problems, ::testing::IsEmpty());
        const RowCounts& rows = checkup.rows;
        ASSERT_THAT(rows.runs + rows.measurements + rows.winners, ::testing::AnyOf(0, 6));
    }
}

}  // namespace
}  // namespace warptune::testing
