// What a winner does on calls other than the tuned one: a second call, other scalars, and small sizes. The
// test driver's simulated clock decides who wins.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;

class OtherCalls : public TuningTest {
protected:
    // Each MODE wastes less time than the one before.
    void write_kernel(std::string_view body, int modes, std::string_view fill = "uniform(1, 2)",
                      std::string_view grid = "ceil_div(n, 32)") const {
        write_problem(fmt::format(R"(
__global__ void k(const float* in, float* out, int n, float gain) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = 0; k < 30 * ({} - MODE); k++) asm volatile("add.s32 %0, %0, 0;" : "+r"(i));
    {}
}})",
                                  modes - 1, body),
                      fmt::format(R"toml(
any_size = true
sizes = {{ n = 2048 }}
params = {{ MODE = "range({})" }}
launch = {{ grid = ["{}"], block = [32] }}
[args]
in = {{ shape = ["n"], fill = "{}" }}
out = {{ shape = ["n"] }}
n = "n"
gain = 2.0
)toml",
                                  modes, grid, fill));
    }

    static std::vector<std::string> warnings(const nlohmann::json& result) { return result["warnings"]; }
};

TEST_F(OtherCalls, ManyWrongGeneralVariantsDoNotCostTheWinner) {
    write_problem(R"(
__global__ void k(int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int m = FIXED >= 0 ? FIXED : n;
#pragma unroll 1
    for (int k = 0; k < (FIX ? 0 : MODE ? 200 : 400) + MODE; k++) asm volatile("add.s32 %0, %0, 0;" : "+r"(i));
    if (i < (MODE ? m / 2 * 2 : m)) out[i] = i;
})",
                  R"toml(
any_size = true
sizes = { n = 64 }
params = { FIX = [0, 1], MODE = "range(33)" }
macros = { FIXED = "n if FIX else -1" }
launch = { grid = ["ceil_div(n, 32)"], block = [32] }
args = { out = { shape = ["n"] }, n = "n" })toml");
    EXPECT_EQ(tune({"--budget", "all"})["best"]["config"]["FIX"], 1);
}

TEST_F(OtherCalls, AVariantThatIsWrongAtAnOddSizeDoesNotWin) {
    write_kernel("if (i < (MODE >= 2 ? n / 2 * 2 : n)) out[i] = gain * in[i];", 4);
    const nlohmann::json result = tune({"--budget", "all"});
    EXPECT_EQ(result["best"]["config"]["MODE"], 1);
    for (const int mode : {2, 3})
        EXPECT_THAT(fate(result, mode),
                    HasSubstr("mismatch: on a second call, with n=1281 and other values: out[1280]"));
    EXPECT_THAT(warnings(result), Contains(HasSubstr("failed on a second call")));
}

TEST_F(OtherCalls, NorDoesOneThatIsRightOnlyForTheTunedValues) {
    write_kernel("if (i < n) out[i] = MODE == 3 ? gain : MODE == 2 ? 2 * in[i] : gain * in[i];", 4, "1");
    EXPECT_EQ(tune({"--budget", "all"})["best"]["config"]["MODE"], 1);
}

TEST_F(OtherCalls, ASizeAtWhichTheOriginalLeavesItsBuffersCountsAgainstNoVariant) {
    // For an odd n, the first reads past `in`, and the second writes past `out`.
    for (const char* body :
         {"if (i < n) out[i] = MODE && (i ^ 1) >= n ? 0 : in[i ^ 1];", "out[i] = in[i];"}) {
        write_kernel(body, 2);
        const nlohmann::json result = tune({"--budget", "all"});
        EXPECT_EQ(result["best"]["config"]["MODE"], 1) << body;
        EXPECT_THAT(warnings(result), IsEmpty());
    }
}

TEST_F(OtherCalls, NoLauncherTakesAWinnerAtASizeWhereTheOriginalIsFaster) {
    // The variant always starts 64 blocks.
    write_kernel("for (; i < n; i += 32 * gridDim.x) out[i] = gain * in[i];", 2, "1",
                 "64 if MODE else ceil_div(n, 32)");
    EXPECT_EQ(tune({"--budget", "all"})["best"]["config"]["MODE"], 1);
    EXPECT_EQ(json({"query", "p", "--size", "n=1024"})["match"], "nearest");
    EXPECT_EQ(json({"query", "p", "--size", "n=32"})["match"], "default");
    EXPECT_THAT(run({"export", "p"}).out, HasSubstr("gridDim.x * gridDim.y * gridDim.z >= "));
}

TEST_F(OtherCalls, NorForALoopTooShortForIt) {
    write_problem(R"(
__global__ void k(int* out, int rounds) {
    int sum = threadIdx.x;
#pragma unroll 1
    for (int k = 0; k < (MODE ? 40 : rounds); k++) asm volatile("add.s32 %0, %0, 0;" : "+r"(sum));
    out[threadIdx.x] = sum;
})",
                  R"toml(
any_size = true
sizes = { rounds = 256 }
params = { MODE = [0, 1] }
launch = { grid = [1], block = [32] }
args = { out = { shape = [32] }, rounds = "rounds" })toml");
    EXPECT_EQ(tune()["best"]["config"]["MODE"], 1);
    EXPECT_EQ(json({"query", "p", "--size", "rounds=64"})["match"], "nearest");
    EXPECT_EQ(json({"query", "p", "--size", "rounds=16"})["match"], "default");
}

TEST_F(OtherCalls, TheGainForOtherScalarsStandsBesideTheWinners) {
    const auto write = [&](int general_steps) {
        write_problem(fmt::format(R"(
__global__ void k(int* out, int frame) {{
    int sum = FIXED >= 0 ? FIXED : frame;
#pragma unroll 1
    for (int k = 0; k < (MODE == 2 ? 0 : MODE == 1 ? {} : 400); k++) asm volatile("add.s32 %0, %0, 0;" : "+r"(sum));
    out[threadIdx.x] = sum;
}})",
                                  general_steps),
                      R"toml(
any_size = true
sizes = { frame = 3 }
params = { MODE = [0, 1, 2] }
macros = { FIXED = "frame if MODE == 2 else -1" }
launch = { grid = [1], block = [32] }
args = { out = { shape = [32] }, frame = "frame" })toml");
    };
    write(200);
    const nlohmann::json best = tune()["best"];
    EXPECT_EQ(best["fixed_scalars"], nlohmann::json({"frame"}));
    const double gain = best["general"]["speedup"];
    EXPECT_GT(gain, 1.2);
    EXPECT_LT(gain, best["speedup"]);
    EXPECT_EQ(json({"query", "p", "--size", "frame=4"})["speedup"], gain);
    const std::string figure = fmt::format("{:.2f}x", gain);
    run({"report", "p", "-o", "p.html"});
    for (const std::string& shown :
         {run({"tune", "p.toml"}).out, run({"query", "p"}).out, run({"export", "p"}).out,
          read_bytes(scratch / "p.html"), run({"db", "list"}).out})
        EXPECT_THAT(shown, HasSubstr(figure));

    write(400);
    EXPECT_EQ(tune()["best"]["general"], nullptr);
    EXPECT_THAT(run({"query", "p"}).out, HasSubstr("With another, the original runs, and nothing is gained"));
}

TEST_F(OtherCalls, ASearchThatBarelyBeganSaysSo) {
    write_doubling("", 500);
    EXPECT_THAT(warnings(tune({"--budget", "1ms", "-j1"})),
                Contains(HasSubstr("the search had barely begun")));
    EXPECT_THAT(warnings(tune({"--budget", "3", "--fresh"})), IsEmpty());
}

TEST_F(OtherCalls, ATimeFarFromTheProgramsOwnIsAWarningThatStaysWithTheWinner) {
    write_doubling("", 1);
    const std::string problem = read_bytes(scratch / "p.toml");
    const double time_us = tune()["original"]["time_us"];
    const auto warnings_for = [&](const char* device, const char* memory, double mean_us) {
        scratch.write("p.toml",
                      fmt::format("{0}[program]\ndevice = \"{1}\"\nmemory = \"{2}\"\nmean_us = {3}\n"
                                  "shortest_us = {3}\nlongest_us = {3}\n",
                                  problem, device, memory, mean_us));
        return warnings(tune());
    };
    EXPECT_THAT(warnings_for("Simulated test device", "device", time_us), IsEmpty());
    EXPECT_THAT(warnings_for("Another board", "device", 666), IsEmpty());
    const auto says_why = AllOf(HasSubstr("took 666.0 us in the program"), HasSubstr("mapped memory"));
    EXPECT_THAT(warnings_for("Simulated test device", "mapped", 666), Contains(says_why));
    EXPECT_THAT(warnings(json({"query", "p"})), Contains(says_why));
}

}  // namespace
}  // namespace warptune::testing
