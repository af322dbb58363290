// What a tuner shares with others: the GPU, the database, and its inputs with every variant.
#include <fstream>
#include <set>

#include "tests/durability/staged_test.hpp"

namespace warptune::testing {
namespace {

using Sharing = StagedTest;

TEST_F(Sharing, EightTunersAndAReaderUseOneDatabaseAndNeverTimeAtOnce) {
    write_doubling("", 1);
    std::map<std::string, pid_t> tuners;
    for (int k = 1; k <= 8; k++) {
        const std::string size = fmt::format("n={}", 10 + k);
        tuners[size] = start({"tune", "p.toml", "-j1", "--size", size}, size);
    }
    for (const auto& [size, tuner] : tuners) {
        const Finished finished = finish(tuner, size);
        ASSERT_EQ(finished.status, 0) << finished.err;
        EXPECT_EQ(json({"query", "p", "--size", size})["match"], "exact");
    }
    EXPECT_EQ(json({"db", "check"})["winners"], 8);

    std::ifstream log(scratch / staged::timing_file);
    std::set<pid_t> seen;
    int unread_events = 0;
    pid_t last = 0;
    for (int process = 0, change = 0; log >> process >> change; last = process) {
        ASSERT_TRUE(process == last || unread_events == 0) << process << " timed while " << last << " did";
        unread_events += change;
        seen.insert(process);
    }
    EXPECT_GE(seen.size(), 8U);
}

TEST_F(Sharing, AGpuThatSlowsDuringARunIsReportedAndGivesNoFalseSpeedUp) {
    write_modes(3);
    const nlohmann::json slowed = survive("measure measure measure:cuEventRecord:1:ACTION", "slow");
    EXPECT_THAT(slowed["warnings"].dump(), HasSubstr("other load or the clocks changed"));
    const nlohmann::json steady = tune({"--fresh"});
    EXPECT_THAT(steady["warnings"].dump(), ::testing::Not(HasSubstr("other load")));
    EXPECT_EQ(slowed["best"]["config"], steady["best"]["config"]);
    EXPECT_NEAR(slowed["best"]["speedup"], steady["best"]["speedup"], 1e-3) << "both times are simulated";
}

TEST_F(Sharing, EachScribbleOnAnInputIsBlamedOnItsOwnVariant) {
    // MODE 3 leaves its input alone on the launch that is verified first.
    write_doubling(
        "\n#if MODE == 3\n static __device__ int launches; if (i == 7 && launches++) in[0] = 0;\n#endif\n"
        "if (MODE == 1) { out[i] = 2 * in[i]; if (i == 7) in[i] = 0; return; }\n"
        "if (n == -MODE - 1) out[1] = MODE;",
        5);
    const nlohmann::json result = tune({"--budget", "all", "-j1"});
    for (const int mode : {1, 3}) EXPECT_THAT(fate(result, mode), HasSubstr("changes 'in'"));
    EXPECT_EQ(result["counts"]["ok"], 3);
}

}  // namespace
}  // namespace warptune::testing
