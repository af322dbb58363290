// A worker that is killed, hangs or runs out of memory, at each stage of a run.
#include "tests/durability/staged_test.hpp"

namespace warptune::testing {
namespace {

// A request's first pair of events is around the launch that is verified, and the next around a timed one.
const std::string opening = "open:cuDevicePrimaryCtxRetain:1:ACTION ";
const std::string filling = "prepare:cuModuleLoadData:3:ACTION ";
const std::string probing = "probe:cuEventRecord:2:ACTION ";
const std::string verifying = "measure:cuEventRecord:2:ACTION ";
const std::string timing = "measure:cuEventRecord:4:ACTION ";
const std::string racing = "race:cuEventRecord:12:ACTION ";
const std::string converting = "convert:cuEventRecord:4:ACTION ";

const std::string examining = "compile:nvrtcCompileProgram:1:ACTION ";
const std::string compiling = "measure compile:nvrtcCompileProgram:1:ACTION ";
const std::string compiling_winner = "compile/tuned:nvrtcCompileProgram:1:ACTION ";

class GpuWorker : public StagedTest {
protected:
    // With no fault, `in` transposed and MODE 2 win. The first variants tried are slower.
    void SetUp() override {
        StagedTest::SetUp();
        write_problem(R"(
__global__ void k(const float* in, float* out, int n) {
    int i = threadIdx.x;
    if (n == -MODE - 1) out[1] = MODE;
    float sum = 0;
    for (int c = 0; c < n; c++) {
        sum += in[COLUMNS ? c * 32 + i : i * n + c];
        if (MODE != 2) __threadfence(), out[i] = c;
    }
    out[i] = sum;
})",
                      R"toml(
params = { MODE = [0, 1, 2], COLUMNS = [0, 1] }
launch = { grid = [1], block = [32] }
layouts.columns = { when = "COLUMNS == 1", buffer = "in", index = "column * 32 + row" }
args = { in = { shape = [32, 16], fill = "uniform(1, 2)" }, out = { shape = [32] }, n = 16 }
)toml");
    }

    static void expect_both_winners(const nlohmann::json& result) {
        EXPECT_EQ(result["best"]["config"], nlohmann::json({{"MODE", 2}, {"COLUMNS", 0}}));
        EXPECT_EQ(result["best_relaid"]["config"], nlohmann::json({{"MODE", 2}, {"COLUMNS", 1}}));
    }

    // Two variants, the explanation and the conversion's time.
    static void expect_small_losses(const nlohmann::json& result, const char* status) {
        EXPECT_EQ(result["counts"][status], 2);
        EXPECT_EQ(result["counts"]["ok"], 4);
        expect_both_winners(result);
        EXPECT_EQ(result["best_relaid"]["conversion_us"], nullptr);
        EXPECT_THAT(result["warnings"].dump(), HasSubstr("there is no explanation"));
    }
};

TEST_F(GpuWorker, KilledAtEachStageCostsNothing) {
    // The request in between is the second try at the first variant.
    const nlohmann::json result =
        survive(filling + probing + verifying + "measure " + timing + racing + converting, "kill");
    EXPECT_EQ(result["counts"]["ok"], 6);
    expect_both_winners(result);
    EXPECT_GT(result["best_relaid"]["conversion_us"], 0);
}

TEST_F(GpuWorker, HungAtEachStageCostsTheVariantAtHandUntilARerun) {
    expect_small_losses(survive(filling + probing + verifying + timing + racing + converting, "hang"),
                        "timeout");
    const nlohmann::json rerun = tune({"--budget", "all"});
    EXPECT_EQ(rerun["measured"], 2);
    EXPECT_EQ(rerun["counts"]["ok"], 6);
    EXPECT_GT(rerun["best_relaid"]["conversion_us"], 0);
}

TEST_F(GpuWorker, OutOfMemoryAtEachStageCostsTheVariantAtHandUntilARerun) {
    for (const std::string& stage : {opening, filling}) {
        const Finished finished = tune_with_faults(stage, "no_memory");
        EXPECT_EQ(finished.status, 1) << stage;
        EXPECT_THAT(finished.err, HasSubstr("OUT_OF_MEMORY")) << stage;
    }
    expect_small_losses(survive(probing + verifying + timing + racing + converting, "no_memory"),
                        "resource_limit");
}

// The loss of a GPU worker while it opens the device is planted here, since a run ends at the second loss
// before its data is made.
class CompileWorker : public StagedTest {
protected:
    void SetUp() override {
        StagedTest::SetUp();
        environment["WARPTUNE_LIBNVRTC"] = WARPTUNE_FAULTY_CUDA;
        environment["WARPTUNE_CACHE"] = scratch / "cache";
        write_modes(7);
    }

    void expect_failures_to_pass(const std::string& action, const char* cause) {
        const Finished finished = tune_with_faults(examining, action);
        EXPECT_EQ(finished.status, 1);
        EXPECT_THAT(finished.err, HasSubstr(cause));

        const nlohmann::json result =
            survive((action == "hang" ? opening : "") + compiling + compiling_winner, action);
        EXPECT_THAT(result["failures"].dump(), AllOf(HasSubstr("when built for export"), HasSubstr(cause)));
        EXPECT_GE(result["counts"]["ok"], 5);
    }
};

TEST_F(CompileWorker, KilledAtEachStageCostsNothing) {
    const nlohmann::json result = survive(opening + examining + compiling + compiling_winner, "kill");
    EXPECT_EQ(result["counts"]["ok"], 7);
    EXPECT_EQ(result["best"]["config"]["MODE"], 2);
}

TEST_F(CompileWorker, HungAtEachStageCostsTheVariantAtHandUntilARerun) {
    expect_failures_to_pass("hang", "took over");
    const nlohmann::json rerun = tune({"--budget", "all"});
    EXPECT_EQ(rerun["counts"]["ok"], 7);
    EXPECT_EQ(rerun["best"]["config"]["MODE"], 2);
}

TEST_F(CompileWorker, OutOfMemoryAtEachStageCostsTheVariantAtHandUntilARerun) {
    expect_failures_to_pass("no_memory", "OUT_OF_MEMORY");
}

}  // namespace
}  // namespace warptune::testing
