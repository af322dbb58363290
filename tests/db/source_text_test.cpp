#include "db/source_text.hpp"

#include "db/check.hpp"
#include "db/prune.hpp"
#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

class SourceTextTest : public DatabaseTest {
protected:
    // The sample's own hashes are those of its first text.
    static RunInfo keyed(const char* text, std::vector<std::uint32_t> lines, const Device& device = h100) {
        RunInfo info = sample_run(2048, 1024, device);
        info.subject.source_hash = "code";
        info.subject.call_hash = "call";
        info.subject.text = {{{text, "c1"}}, std::move(lines)};
        return info;
    }

    static Scope unrolled(int line, int factor) { return {{"unroll.line" + std::to_string(line), factor}}; }

    // With a winner that unrolls by 4. Only the first search measures.
    void tune(const RunInfo& info, int line, bool measures = true) const {
        Store store(file);
        const RunId run = store.begin_run(info);
        if (measures)
            for (const int factor : {2, 4}) store.add(run, {.config = unrolled(line, factor)});
        Winner winner = sample_winner(info.subject.sizes, info.device.arch);
        winner.config = unrolled(line, 4);
        store.finish_run(run, {winner}, 1);
    }

    std::vector<Scope> known_configs(const RunInfo& info) const {
        Store store(file);
        std::vector<Scope> configs;
        for (const Measurement& known : store.known(store.begin_run(info))) configs.push_back(known.config);
        return configs;
    }
};

TEST_F(SourceTextTest, AKnobMovesOnlyToItsOneCounterpart) {
    const SourceText from{.loop_lines = {5, 6, 9, 9}};
    const SourceText to{.loop_lines = {6, 8, 9, 12}};
    EXPECT_EQ(moved_knob("unroll.line5", from, to), "unroll.line6");
    EXPECT_EQ(moved_knob("unroll.line6_2", from, to), "unroll.line8_2");
    EXPECT_EQ(moved_knob("line5", from, to), "line5");
    EXPECT_EQ(moved_knob("unroll.line7", from, to), std::nullopt);
    EXPECT_EQ(moved_knob("unroll.line9", from, to), std::nullopt);
    EXPECT_EQ(moved_knob("unroll.line12", to, from), std::nullopt);
}

TEST_F(SourceTextTest, HintsAndAnswersFollowMovedLines) {
    tune(keyed("s1", {5}, orin), 5);
    Store store(file);
    EXPECT_EQ(store.hints(store.begin_run(keyed("s2", {7})), 1), std::vector{unrolled(7, 4)});
    const Answer answer = Catalog(file).find({.name = "gather", .device = orin});
    EXPECT_EQ(answer.stale, std::nullopt);
    EXPECT_THAT(answer.notes,
                ::testing::Contains("lines have moved since: unroll.line5 is now unroll.line7"));
}

TEST_F(SourceTextTest, PruningKeepsAWinnersMeasurementFromAnotherTextAndRelease) {
    tune(sample_run(), 5);
    tune(keyed("s1", {5}), 5, false);
    tune(keyed("s2", {7}), 7, false);
    EXPECT_EQ(prune_database(file, {.superseded = true}).removed.measurements, 0);
    EXPECT_EQ(prune_database(file, {.before_ms = INT64_MAX}).removed.measurements, 1);
    EXPECT_EQ(known_configs(keyed("s2", {7})), std::vector{unrolled(7, 4)});
}

TEST_F(SourceTextTest, PruningKeepsTheRunThatShowsAnotherBoardToBeCurrent) {
    tune(sample_run(2048, 1024, orin), 5);
    tune(keyed("s1", {5}), 5, false);
    tune(keyed("s2", {7}), 7);
    prune_database(file, {.before_ms = INT64_MAX});
    EXPECT_EQ(Catalog(file).find({.name = "gather", .device = orin}).stale, std::nullopt);
    EXPECT_EQ(prune_database(file, {.device = "sm_90", .drops_winners = true}).removed.runs, 2);
}

TEST_F(SourceTextTest, CodeThatOnlyAnotherBoardsParamsNameIsCurrentUntilTheTextChanges) {
    RunInfo wider = keyed("s1", {5}, orin);
    wider.subject.source_hash = "more code";
    tune(wider, 5);
    tune(keyed("s1", {5}), 5);
    EXPECT_EQ(Catalog(file).find({.name = "gather", .device = orin}).stale, std::nullopt);
    tune(keyed("s2", {5}), 5);
    EXPECT_THAT(Catalog(file).find({.name = "gather", .device = orin}).stale,
                ::testing::Optional(::testing::HasSubstr("source has changed")));
}

TEST_F(SourceTextTest, ADamagedOneIsNamed) {
    tune(keyed("s1", {5}), 5);
    execute("UPDATE runs SET version = '0.1.0 {'");
    EXPECT_THAT(check_database(file).problems,
                ::testing::ElementsAre(::testing::HasSubstr("version cannot be read")));
    EXPECT_THROW(Catalog(file).list(), UnusableDatabase);
}

}  // namespace
}  // namespace warptune::testing
