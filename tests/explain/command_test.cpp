// The explanation in `tune`'s output, and that its failure costs nothing else.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Explaining : public TuningTest {
protected:
    void expect_only_unexplained(const nlohmann::json& result, const std::string& why) const {
        EXPECT_TRUE(result["explanation"].is_null());
        EXPECT_THAT(result["warnings"].dump(), AllOf(HasSubstr("there is no explanation"), HasSubstr(why)));
        EXPECT_EQ(result["counts"]["ok"], 2);
    }

    // The test driver's clock() counts steps, and logging these stores takes more of them.
    void write_noticing(std::string_view reaction) const {
        write_problem(
            fmt::format(R"(
__global__ void k(volatile int* out) {{
    unsigned start, end;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(start));
    for (int k = 0; k < 12; k++) out[k] = k;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(end));
    if (end - start > 36) {}
}})",
                        reaction),
            "params = { MODE = [0, 1] }\nlaunch = { grid = [1], block = [1] }\nargs.out = { shape = [12] }");
    }
};

TEST_F(Explaining, EndsTheSummaryAndIsInTheJson) {
    write_doubling("", 2);
    const nlohmann::json explanation = tune()["explanation"];
    EXPECT_EQ(explanation["traffic"][0]["buffer"], "in");
    EXPECT_EQ(explanation["traffic"][0]["requests"], 32);
    EXPECT_EQ(explanation["findings"][0]["kind"], "small_grid");
    EXPECT_THAT(run({"tune", "p.toml"}).out,
                AllOf(::testing::ContainsRegex("out +stores +32 +3.9 +100% +4 bytes"),
                      HasSubstr("Findings:\n  1. Too few threads"), ::testing::EndsWith(".\n")));
}

TEST_F(Explaining, SurvivesTheDriver) {
    write_doubling("", 2);
    for (const auto& [cue, why] :
         {std::pair{"cuModuleLoadData:5:error=218", "CUDA_ERROR_INVALID_PTX"},
          std::pair{"cuOccupancyMaxActiveBlocksPerMultiprocessor:1:crash", "worker ended"}}) {
        environment["WARPTUNE_TEST_CUE"] = cue;
        expect_only_unexplained(tune({"--fresh"}), why);
    }
}

TEST_F(Explaining, SurvivesAFault) {
    write_noticing("out[1 << 28] = 1;");
    expect_only_unexplained(tune(), "CUDA_ERROR_ILLEGAL_ADDRESS");
}

TEST_F(Explaining, SurvivesAHang) {
    write_noticing("while (clock64() != 0) {}");
    expect_only_unexplained(tune({"--timeout", "500ms"}), "still running");
}

TEST_F(Explaining, DistrustsACopyThatComputesSomethingElse) {
    write_noticing("out[0] = 7;");
    expect_only_unexplained(tune(), "its output is not the original's");
}

}  // namespace
}  // namespace warptune::testing
