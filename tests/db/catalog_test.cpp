#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/scratch.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::ThrowsMessage;

class CatalogTest : public ::testing::Test {
protected:
    Answer find(Question question) const {
        if (question.name.empty()) question.name = "gather";
        return Catalog(scratch / "w.db").find(question);
    }

    // "exact tuned 4": the match, the route and its ITEMS.
    std::string summary(const Question& question) const {
        const Answer answer = find(question);
        const Scope& config = answer.route.config;
        return std::string(to_string(answer.match)) + " " + answer.route.label +
               (config.empty() ? "" : " " + config.at("ITEMS").text());
    }

    void expect_error(const Question& question, const char* part) const {
        EXPECT_THAT([&] { find(question); }, ThrowsMessage<InputError>(HasSubstr(part)));
    }

    Scratch scratch;
    Store store{scratch / "w.db"};
};

TEST_F(CatalogTest, GivesTheLatestWinnerWithItsGeometry) {
    store_winner(store, sample_run(), 2);
    const RunId run = store_winner(store, sample_run());
    store.finish_run(store.begin_run(sample_run()), {}, 1);
    const Answer answer = find({.device = h100});
    EXPECT_EQ(answer.match, Match::exact);
    EXPECT_EQ(answer.run.id.value, run.value);
    EXPECT_EQ(answer.geometry, (Geometry{{8, 1024, 1}, {64, 1, 1}}));
    EXPECT_EQ(answer.needs, Needs::generated_kernel);
    EXPECT_EQ(answer.winner.plan.cubin.size(), 6U);
    EXPECT_FALSE(answer.stale);
    EXPECT_THAT(find({}).notes, Contains(HasSubstr("no device given")));
    EXPECT_EQ(Catalog(scratch / "w.db").list().size(), 1U);
}

TEST_F(CatalogTest, NearestIsByShapeAndOnlyWhereValid) {
    store_winner(store, sample_run(2048, 1024), 1);
    store_winner(store, sample_run(32, 32768), 2);
    EXPECT_EQ(summary({.sizes = {{"cols", 1024}, {"rows", 1024}}}), "nearest general 1");
    EXPECT_EQ(summary({.sizes = {{"cols", 32}, {"rows", 1000}}}), "nearest tuned 2");
    EXPECT_EQ(summary({.sizes = {{"cols", 2048}}}), "exact tuned 1");
    EXPECT_EQ(summary({.sizes = {{"cols", 33}}}), "default original");
    EXPECT_EQ(summary({.sizes = {{"levels", 128}}}), "default original");
    const Answer tall = find({.sizes = {{"cols", 32}, {"rows", 70000}}});
    EXPECT_EQ(tall.match, Match::original);
    EXPECT_EQ(tall.geometry, (Geometry{{1, 4375, 1}, {32, 16, 1}}));
    EXPECT_EQ(tall.needs, Needs::launch);
    EXPECT_EQ(tall.winner.time_us.value, 0);
    expect_error({.sizes = {{"cols", 0}}}, "check the sizes");
}

TEST_F(CatalogTest, OtherDevicesServeOnlyWhatCanRun) {
    store_winner(store, sample_run(64, 64, h100), 1);
    store_winner(store, sample_run(2048, 1024, orin), 2);
    const Scope sizes = sample_run().subject.sizes;
    EXPECT_EQ(summary({.sizes = sizes, .device = h100}), "nearest general 1");
    EXPECT_EQ(summary({.sizes = sizes, .device = h200}), "other_device general 1");
    EXPECT_EQ(summary({.sizes = sizes, .device_name = "sm_89"}), "other_device tuned 2");
    EXPECT_EQ(summary({.device_name = "sm_62"}), "default original");
    EXPECT_EQ(summary({.device = orin, .device_name = "h100"}), "exact tuned 1");
    EXPECT_EQ(summary({.device_name = "sm_90"}), "exact tuned 1");
    EXPECT_EQ(summary({}), "exact tuned 2");
    expect_error({.device_name = "TX2"}, "NVIDIA H100 (sm_90); Orin (sm_87)");
}

TEST_F(CatalogTest, AReplayIsNeverThisMachines) {
    RunInfo replay = sample_run();
    replay.device.replayed = true;
    store_winner(store, replay, 1);
    EXPECT_EQ(summary({.device = h100}), "default original");
    EXPECT_EQ(summary({.device_name = "sm_90"}), "default original");
    EXPECT_EQ(summary({}), "other_device tuned 1");
    EXPECT_THAT(find({}).notes, Contains(HasSubstr("REPLAYED")));
    store_winner(store, sample_run(), 2);
    store_winner(store, replay, 1);
    EXPECT_EQ(summary({}), "exact tuned 2");
    EXPECT_EQ(summary({.device_name = "H100"}), "exact tuned 2");
    EXPECT_EQ(summary({.device_name = "replay"}), "other_device tuned 1");
}

TEST_F(CatalogTest, InputsAndCacheModesDoNotMix) {
    store_winner(store, sample_run(), 1);
    RunInfo smooth = sample_run(64, 64);
    smooth.subject.input = "smooth";
    store_winner(store, smooth, 2);
    EXPECT_THAT(find({}).notes, Contains("taking the latest input: smooth"));
    EXPECT_EQ(summary({.sizes = smooth.subject.sizes, .input = "random"}), "nearest general 1");
    expect_error({.input = "rough"}, "random; smooth");
    expect_error({.cache = CacheMode::warm}, "cold");
    expect_error({.sizes = {{"col", 1}}}, "cols=64");
    expect_error({.name = "gahter"}, "it has: gather");

    smooth.subject.name = "cut";
    store.add(store.begin_run(smooth), timed(1, 1));
    expect_error({.name = "cut"}, "1 measurements but no winner yet");
    EXPECT_TRUE(Catalog(scratch / "w.db").list("cut").at(0).winners.empty());
}

TEST_F(CatalogTest, EachKindOfWinnerIsGivenOnlyWhenAsked) {
    const Scope sizes = sample_run().subject.sizes;
    store_winner(store, sample_run());
    expect_error({.kind = WinnerKind::relaid}, "no re-laid winner");
    EXPECT_EQ(summary({.kind = WinnerKind::own_kernel}), "default original");

    std::vector<Winner> winners{sample_winner(sizes, 90, 1), sample_winner(sizes, 90, 2),
                                sample_winner(sizes, 90, 3)};
    winners[0].plan.routes.clear();
    winners[1].kind = WinnerKind::relaid;
    winners[1].plan.layouts.resize(1);
    store.finish_run(store.begin_run(sample_run()), {winners[0], winners[1]}, 1);
    EXPECT_EQ(summary({}), "exact original");
    EXPECT_EQ(summary({.kind = WinnerKind::relaid}), "exact tuned 2");

    winners[2].kind = WinnerKind::own_kernel;
    winners[2].plan.needs = Needs::launch;
    store.finish_run(store.begin_run(sample_run()), {sample_winner(sizes), winners[2]}, 1);
    EXPECT_EQ(summary({.kind = WinnerKind::own_kernel}), "exact tuned 3");
}

TEST_F(CatalogTest, SaysWhyAResultIsStale) {
    store_winner(store, sample_run());
    EXPECT_FALSE(find({.toolchain = Toolchain{.driver = 13000}}).stale);
    EXPECT_THAT(find({.toolchain = Toolchain{12040, 12090, "15W"}}).stale,
                Optional(AllOf(HasSubstr("12.4"), HasSubstr("12.9"), HasSubstr("15W"))));
    RunInfo edited = sample_run(64, 64);
    edited.subject.source_hash = "s2";
    edited.subject.path = "/another/checkout/problem.toml";
    store_winner(store, edited, 2);
    EXPECT_THAT(find({.sizes = {{"cols", 2048}}}).stale, Optional(HasSubstr("source has changed")));
    EXPECT_EQ(summary({.sizes = {{"cols", 2046}, {"rows", 1024}}}), "nearest general 2");
    store.begin_run(sample_run());
    EXPECT_FALSE(find({.sizes = {{"cols", 2048}}}).stale);
}

}  // namespace
}  // namespace warptune::testing
