// `--device all`, on a machine with several simulated GPUs.
#include "tests/cluster/sharing_test.hpp"

namespace warptune::testing {
namespace {

class AllDevices : public SharingTest {
protected:
    void SetUp() override {
        SharingTest::SetUp();
        environment["WARPTUNE_TEST_DEVICES"] = "3";
        // So that one GPU cannot finish the search while the others start.
        environment["WARPTUNE_TEST_SAMPLE_MS"] = "30";
    }
};

TEST_F(AllDevices, IdenticalOnesShareASearchAndOthersHaveTheirOwn) {
    environment["WARPTUNE_TEST_NAME"] = "Big,Small,Big";
    const nlohmann::json results = json(tune_all({"--device", "all"}));
    ASSERT_EQ(results.size(), 2u);
    for (const nlohmann::json& result : results) expect_whole_search(result, 2);

    EXPECT_EQ(results[0]["device"], "Big");
    const nlohmann::json& shares = results[0]["gpus"];
    ASSERT_EQ(shares.size(), 2u);
    EXPECT_EQ(shares[1]["name"], "GPU 2");
    EXPECT_EQ(shares[0]["measured"].get<int>() + shares[1]["measured"].get<int>(), modes);
    EXPECT_EQ(results[1]["device"], "Small");
    EXPECT_EQ(results[1]["gpus"][0]["name"], "GPU 1");
    EXPECT_EQ(json({"query", "p", "--device", "Small"})["match"], "exact");
}

TEST_F(AllDevices, LosingEvenTheFirstCostsNoVariant) {
    lose_gpu(0);
    const nlohmann::json result = json(tune_all({"--device", "all"}));
    ASSERT_TRUE(result.is_object());
    expect_whole_search(result);
    EXPECT_THAT(result["warnings"].dump(), HasSubstr("GPU 0 was lost"));
}

TEST_F(AllDevices, LosingOneInTheFinalsDoesNotCostTheWinner) {
    expect_whole_search(json(tune_all()));
    // With nothing left to search, the next module is the winner's, as it would be exported.
    lose_gpu(0);
    const nlohmann::json result = json(tune_all({"--device", "all"}));
    expect_whole_search(result);
    EXPECT_THAT(result["warnings"].dump(), HasSubstr("GPU 0 was lost"));

    // Alone it ends the run, and the next finds the winner all the same.
    std::filesystem::remove(scratch / "lost");
    EXPECT_EQ(run(tune_all()).status, 1);
    expect_whole_search(json(tune_all({"--device", "1"})));
}

TEST_F(AllDevices, AreRefusedForARecording) {
    EXPECT_THAT(refusal(tune_all({"--device", "all", "--record", "r.jsonl"})), HasSubstr("one real GPU"));
}

}  // namespace
}  // namespace warptune::testing
