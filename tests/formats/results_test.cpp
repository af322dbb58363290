#include <gmock/gmock.h>

#include "tests/formats/t1_fixture.hpp"
#include "tools/warptune/results_text.hpp"
#include "tuner/problem/recorded_file.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using Results = T1Fixture;

const Run replayed_run{.device = {.name = "H100", .arch = 90, .replayed = true}, .subject = {.name = "k"}};

std::vector<Measurement> one_of_each_status() {
    std::vector<Measurement> measurements;
    measurements.reserve(all_statuses.size());
    for (const Status status : all_statuses)
        measurements.push_back({.config = {{"OP", "=1+1"}, {"samples", -static_cast<int>(status)}},
                                .status = status,
                                .detail = status == Status::ok ? "" : "@said \"no\",\ntwice \xFF",
                                .time_us = {12.5, 12, 13},
                                .samples = 9});
    return measurements;
}

TEST_F(Results, CsvQuotesTextAndDisarmsFormulas) {
    const std::string text = results_csv(replayed_run, one_of_each_status());
    EXPECT_TRUE(text.starts_with("OP,param.samples,time_us,")) << text;
    EXPECT_THAT(text, HasSubstr("\r\n'=1+1,0,12.5,12,13,9,ok,true,"));
    EXPECT_THAT(
        text,
        HasSubstr(
            "\r\n'=1+1,-1,,,,,compile_error,true,,,,false,,\"'@said \"\"no\"\",\ntwice \xEF\xBF\xBD\"\r\n"));
    const RecordedSpace read = read_recorded_space(scratch.write("r.csv", text));
    EXPECT_EQ(read.space().knobs().size(), 2);
    EXPECT_EQ(read.space().size().count, all_statuses.size());
}

TEST_F(Results, T4HasWhatItsSchemaRequiresAndNoInventedSamples) {
    const nlohmann::json document = nlohmann::json::parse(results_t4(replayed_run, one_of_each_status()));
    EXPECT_EQ(document["schema_version"], "1.0.0");
    EXPECT_EQ(document["metadata"]["replayed"], true);
    Words kinds;
    for (const nlohmann::json& result : document["results"]) {
        kinds.push_back(result["invalidity"]);
        EXPECT_EQ(result["configuration"]["OP"], "=1+1");
        EXPECT_EQ(result["times"], nlohmann::json::object());
        EXPECT_EQ(result["correctness"], kinds.size() == 1 ? 1 : 0);
        EXPECT_EQ(result["measurements"][0]["value"].is_number(), kinds.size() == 1);
    }
    EXPECT_EQ(kinds,
              (Words{"correct", "compile", "runtime", "runtime", "timeout", "correctness", "correctness"}));
    EXPECT_EQ(document["results"][0]["measurements"][0],
              (nlohmann::json{{"name", "time"}, {"value", 0.0125}, {"unit", "ms"}}));
}

TEST_F(Results, BothFormatsReplay) {
    json({"tune", edited(), "--budget", "all"});
    for (const char* file : {"r.csv", "r.json"}) {
        ASSERT_EQ(run({"results", "smooth", "-o", file}).status, 0);
        EXPECT_EQ(json({"replay", file, "--seeds", "1"})["space"], 16);
    }
    EXPECT_EQ(run({"results", "smooth"}).out, read_bytes(scratch / "r.csv"));
    EXPECT_EQ(run({"results", "smooth", "--format", "t4"}).out, read_bytes(scratch / "r.json"));
    EXPECT_THAT(refusal({"results", "smooth", "--format", "xml"}), HasSubstr("csv or t4"));
    EXPECT_THAT(refusal({"results", "smooth", "-o", "warptune.db"}), HasSubstr("that is the database"));
}

}  // namespace
}  // namespace warptune::testing
