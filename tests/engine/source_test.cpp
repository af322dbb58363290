// `warptune check --source`, and how it finds a configuration.
#include "core/input_error.hpp"
#include "search/find_config.hpp"
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

TEST(FindConfig, TakesValuesAsTheyAreShownAndNamesWhatIsWrong) {
    const Space space(
        {{"TILE", {8, 16, 32}}, {"FAST", {false, true}}, {"SCALE", {0.5, 2.0}}, {"T", {"float", "int"}}},
        {Expression::parse("SCALE > 0 and (TILE < limit or FAST)")}, {{"limit", 32}});
    EXPECT_EQ(find_config(space, {}), (Config{0, 0, 0, 0}));
    EXPECT_EQ(find_config(space, {{"TILE", "32"}, {"FAST", "true"}, {"SCALE", "2"}, {"T", "int"}}),
              (Config{2, 1, 1, 1}));
    const auto complaint = [&](const std::string& knob, const std::string& value) -> std::string {
        try {
            return space.describe(find_config(space, {{knob, value}}));
        } catch (const InputError& error) {
            return error.what();
        }
    };
    EXPECT_EQ(complaint("TILES", "8"),
              "there is no knob 'TILES' (the problem has: TILE, FAST, SCALE, T); did you mean 'TILE'?");
    EXPECT_EQ(complaint("TILE", "9"), "TILE cannot be '9' (it can be: 8, 16, 32)");
    EXPECT_EQ(complaint("TILE", "32"),
              "a constraint rules out FAST=False (by default), TILE=32: TILE < 32 or FAST");
}

using SourceOfConfig = TuningTest;

TEST_F(SourceOfConfig, HasTheUsersKnobsAndDerivedOnesAndBuildsWithNvcc) {
    scratch.write("k.cu", R"(
__global__ void k(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = (T)in[i] * GAIN;
})");
    scratch.write("p.toml", R"toml(
source = "k.cu"
kernel = "k"
sizes = { n = 1024 }
params = { T = ["float", "unsigned int"], GAIN = [777, 888] }
launch = { grid = ["ceil_div(n, 128)"], block = [128] }
args = { in = { shape = ["n"], fill = "uniform(1, 2)" }, out = { shape = ["n"] }, n = "n" }
)toml");
    const nlohmann::json plain = json({"check", "p.toml", "--source"});
    EXPECT_EQ(plain["config"]["GAIN"], 777);
    EXPECT_EQ(plain["launches"][0]["grid"], nlohmann::json({8, 1, 1}));
    EXPECT_THAT(plain["source"].get<std::string>(),
                AllOf(HasSubstr("777"), ::testing::Not(HasSubstr("ldg"))));

    const Finished changed =
        run({"check", "p.toml", "--source", "--config", "T=unsigned int,GAIN=888 load.in=ldg"});
    ASSERT_EQ(changed.status, 0) << changed.err;
    scratch.write("changed.cu", changed.out);
    const Finished built =
        run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC), {"--ptx", "changed.cu"});
    ASSERT_EQ(built.status, 0) << built.err;
    // 888 as an integer, which the product of a float would not have.
    EXPECT_THAT(read_bytes(scratch / "changed.ptx"), AllOf(HasSubstr("ld.global.nc"), HasSubstr(", 888;")));

    EXPECT_THAT(refusal({"check", "p.toml", "--source", "--config", "GAIN"}), HasSubstr("KNOB=VALUE"));
    EXPECT_THAT(refusal({"check", "p.toml", "--source", "--config", "GAIN=1,GAIN=2"}), HasSubstr("twice"));
    EXPECT_THAT(refusal({"check", "p.toml", "--config", "GAIN=888"}), HasSubstr("goes with --source"));
}

}  // namespace
}  // namespace warptune::testing
