// Which stored results are a problem's: across boards, spellings of its kernel, edits and releases.
#include "db/sqlite.hpp"
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::Not;

constexpr std::string_view kernels = R"(
__global__ void neighbour(float* out) { *out = 1; }
namespace ns {
__device__ float usual(float x) { return 2 * x; }
__device__ float rare(float x) { return x + x; }
__device__ float old_gpu(float x) { return x * 2; }
__global__ void k(const float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int a = 0; a < n / 8; a++) sum += in[a];
    for (int b = 0; b < n / 16; b++) sum += in[b];
#if __CUDA_ARCH__ < 600
    out[i] = old_gpu(sum);
#elif MODE == 2
    out[i] = rare(sum);
#else
    out[i] = usual(sum);
#endif
}
}
)";

class Keys : public TuningTest {
protected:
    void SetUp() override {
        scratch.write("k.cu", kernels);
        name_kernel("k");
    }

    void name_kernel(std::string_view kernel, bool rewrite = false) const {
        scratch.write("p.toml", fmt::format(R"toml(
source = "k.cu"
kernel = "{}"
rewrite = {}
sizes = {{ n = 64 }}
params = {{ MODE = [0, 1, 2] }}
launch = {{ grid = ["n // 32"], block = [32] }}
args = {{ in = {{ shape = ["n"], fill = "uniform(1, 2)" }}, out = {{ shape = ["n"] }}, n = "n" }}
)toml",
                                            kernel, rewrite));
    }

    void edit(std::string_view from, std::string_view to) const {
        std::string text = read_bytes(scratch / "k.cu");
        scratch.write("k.cu", text.replace(text.find(from), from.size(), to));
    }

    void use_board(const char* name, const char* arch) {
        environment["WARPTUNE_TEST_NAME"] = name;
        environment["WARPTUNE_TEST_ARCH"] = arch;
    }

    int reused(const Words& more = {}) const { return tune(more)["reused"]; }
    nlohmann::json stale(const char* board) const { return json({"query", "p", "--device", board})["stale"]; }
    std::string export_all() const { return run({"export", "p", "--all", "-o", "tuned.cu"}).err; }

    // Leaves the file as warptune 0.1.0 wrote it, with that release's hashes of this problem.
    void tune_as_released(const char* file, std::string_view kernel) const {
        name_kernel(kernel);
        tune({"--db", file});
        const auto [source, call] =
            kernel == "k" ? std::pair("df6846398203368d8dbab39273b9f2d2", "ac4511c5d961d2d760db6c6affcf32fc")
                          : std::pair("c001fe966533593b2ce4c75bfe147474", "59f9238f2b056133e620ff013663b763");
        sql::Connection(scratch / file, sql::Access::write)
            .execute(fmt::format(
                "UPDATE subjects SET source_hash = '{}', call_hash = '{}'; UPDATE runs SET version = '0.1.0'",
                source, call));
    }
};

TEST_F(Keys, BoardsThatSpellTheKernelDifferentlyShareItsSource) {
    use_board("Orin", "sm_87");
    tune();
    name_kernel("ns::k");
    EXPECT_EQ(reused(), 3);
    name_kernel("k");
    tune({"--size", "n=128"});
    name_kernel("ns::k");
    use_board("H100", "sm_90");
    tune();
    EXPECT_EQ(stale("Orin"), nullptr);
    EXPECT_THAT(export_all(), AllOf(HasSubstr("with 3 winners"), Not(HasSubstr("warning"))));
    EXPECT_THAT(check_export("p", {"--all"}), AllOf(HasSubstr("Orin"), HasSubstr("H100")));
    const nlohmann::json entries = json({"db", "list"});
    ASSERT_EQ(entries.size(), 3U);
    for (const nlohmann::json& entry : entries) EXPECT_EQ(entry["source_hash"], entries[0]["source_hash"]);
}

TEST_F(Keys, KernelsOfOneNameInTwoNamespacesShareNothing) {
    scratch.write("k.cu", R"(
#define KERNEL(v) __global__ void k(const float* in, float* out, int n) { out[threadIdx.x] = v * in[0]; }
KERNEL(2)
namespace ns { KERNEL(3) })");
    tune();
    name_kernel("ns::k");
    EXPECT_EQ(reused(), 0);
}

TEST_F(Keys, OnlyEditsToWhatSomeVariantNeedsDiscardResults) {
    tune();
    edit("*out = 1; }", "*out = 2; }\nint main() {}");
    EXPECT_EQ(reused(), 3);
    edit("x + x", "x + x + 0");
    EXPECT_EQ(reused(), 0);
    edit("x * 2", "x * 3");
    EXPECT_EQ(reused(), 0);
}

TEST_F(Keys, AHelperThatAParamNamesCountsAndALongerListKeepsWhatIsKnown) {
    const auto list = [&](std::string_view helpers) {
        name_kernel("k");
        std::string problem = read_bytes(scratch / "p.toml");
        constexpr std::string_view modes = "MODE = [0, 1, 2]";
        scratch.write("p.toml",
                      problem.replace(problem.find(modes), modes.size(), fmt::format("OP = [{}]", helpers)));
    };
    edit("usual(sum)", "OP(sum)");
    edit("__global__ void k", "__device__ float third(float x) { return x / 0.5f; }\n__global__ void k");
    list("'usual', 'rare'");
    tune();
    list("'usual', 'rare', 'third'");
    EXPECT_EQ(reused(), 2);
    edit("x / 0.5f", "x / 0.25f");
    EXPECT_EQ(tune()["counts"]["mismatch"], 1);
}

// The first loop comes to stand on the line that the second had.
TEST_F(Keys, MeasurementsFollowTheirLoopsToOtherLines) {
    name_kernel("k", true);
    const Words budget{"--budget", "12"};
    const int tried = tune(budget)["measured"];
    ASSERT_EQ(tried, 12);
    std::string expected = run({"results", "p"}).out;
    constexpr std::string_view knobs = "unroll.line10,unroll.line11";
    expected.replace(expected.find(knobs), knobs.size(), "unroll.line11,unroll.line12");

    edit("namespace ns", "void host() {}\nnamespace ns");
    const nlohmann::json again = tune(budget);
    EXPECT_EQ(again["reused"], tried);
    EXPECT_EQ(again["measured"], 0);
    EXPECT_EQ(run({"results", "p"}).out, expected);
    EXPECT_EQ(json({"db", "list"}).at(0)["measurements"], tried);
}

TEST_F(Keys, ReleasedResultsAreReusedUnderEitherSpellingAndAfterAnEditElsewhere) {
    for (const char* kernel : {"k", "ns::k"}) {
        const std::string file = kernel == std::string("k") ? "short.db" : "full.db";
        scratch.write("k.cu", kernels);
        tune_as_released(file.c_str(), kernel);
        name_kernel("k");
        EXPECT_EQ(reused({"--db", file}), 3) << kernel;
        edit("*out = 1", "*out = 2");
        EXPECT_EQ(reused({"--db", file}), 3) << kernel;
        edit("2 * x", "3 * x");
        EXPECT_EQ(reused({"--db", file}), 0) << kernel;
    }
}

TEST_F(Keys, ABoardOfTheReleaseMergesWithOneOfToday) {
    use_board("Orin", "sm_87");
    tune_as_released("orin.db", "k");
    use_board("H100", "sm_90");
    name_kernel("ns::k");
    tune({"--db", "h100.db"});
    json({"db", "merge", "orin.db", "h100.db"});
    EXPECT_EQ(stale("Orin"), nullptr);
    EXPECT_THAT(export_all(), AllOf(HasSubstr("with 2 winners"), Not(HasSubstr("warning"))));
    EXPECT_EQ(json({"db", "merge", "orin.db", "h100.db"})["runs_added"], 0);
}

TEST_F(Keys, TwoSpellingsInTheReleaseAreNotCalledAChangeAndOneRunSettlesIt) {
    use_board("Orin", "sm_87");
    tune_as_released("orin.db", "k");
    use_board("H100", "sm_90");
    tune_as_released("h100.db", "ns::k");
    json({"db", "merge", "orin.db", "h100.db"});
    EXPECT_THAT(stale("Orin").dump(),
                AllOf(HasSubstr("'k'"), HasSubstr("'ns::k'"), HasSubstr("cannot be compared")));
    EXPECT_THAT(export_all(),
                HasSubstr("leaving out Orin (sm_87) at n=64: it is not known to have had the source"));
    EXPECT_EQ(reused(), 3);
    EXPECT_EQ(stale("Orin"), nullptr);
    EXPECT_THAT(export_all(), AllOf(HasSubstr("with 2 winners"), Not(HasSubstr("warning"))));
}

TEST_F(Keys, ExportAllNamesEachBoardThatItLeavesOut) {
    use_board("Edited", "sm_87");
    tune();
    edit("2 * x", "2.0f * x");
    use_board("Warm", "sm_87");
    tune({"--cache", "warm"});
    use_board("Unfinished", "sm_87");
    tune();
    sql::Connection(scratch / "warptune.db", sql::Access::write)
        .execute("DELETE FROM winners WHERE run = (SELECT max(id) FROM runs)");
    use_board("H100", "sm_90");
    tune({"--cache", "warm"});
    tune();
    EXPECT_THAT(stale("Edited").dump(), HasSubstr("the source has changed"));
    EXPECT_THAT(export_all(),
                AllOf(HasSubstr("leaving out Edited (sm_87) at n=64: it did not have the source"),
                      HasSubstr("leaving out Warm (sm_87) at n=64: it was tuned with a warm cache"),
                      HasSubstr("leaving out Unfinished (sm_87) at n=64: its search has not finished"),
                      Not(HasSubstr("leaving out H100")), HasSubstr("with 1 winner")));
}

}  // namespace
}  // namespace warptune::testing
