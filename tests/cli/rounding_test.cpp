// Variants that reorder float sums, which are judged by the rounding error that the original has itself.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class OwnRounding : public TuningTest {
protected:
    // MODE 0 is the serial sum. The others add in double, and then 2 drops a term and 3 doubles one. 4 is as
    // 1, but does not say that it reorders.
    void write_sums(std::string_view serial, std::string_view fill) const {
        write_problem(fmt::format(R"(
__global__ void k(const float* in, float* sums, int n) {{
    const int i = threadIdx.x;
#if MODE == 0
    for (int r = 0; r < n; r++) {};
#else
    double sum = MODE == 2 ? -in[i] : MODE == 3 ? in[i] : 0;
    for (int r = 0; r < n; r++) sum += in[4 * r + i];
    sums[i] += sum;
#endif
}})",
                                  serial),
                      fmt::format(R"toml(
params = {{ MODE = "range(5)" }}
reorders_sums = "MODE > 0 and MODE < 4"
launch = {{ grid = [1], block = [4] }}
[args]
in = {{ shape = [8000], fill = "{}" }}
sums = {{ shape = [4], fill = 0 }}
n = 2000
)toml",
                                  fill));
    }

    static void expect_only_the_right_one_to_pass(const nlohmann::json& result) {
        EXPECT_EQ(fate(result, 1), "ok");
        for (const int mode : {2, 3, 4})
            EXPECT_THAT(fate(result, mode), HasSubstr("mismatch: sums[")) << mode;
    }
};

TEST_F(OwnRounding, ASumThatDriftsDoesNotRejectTheBetterOne) {
    write_sums("sums[i] += in[4 * r + i]", "0.1");
    const nlohmann::json result = tune();
    expect_only_the_right_one_to_pass(result);
    if (result["best"]["is_original"] && on_gpu) return;
    EXPECT_EQ(result["best"]["reorders_sums"], true);
    const double tolerance = result["best"]["rounding_tolerances"]["sums"];
    EXPECT_GT(tolerance, 1e-5);
    EXPECT_LT(tolerance, 1e-4);
    EXPECT_THAT(check_export("p"), AllOf(HasSubstr("sums are REORDERED"), HasSubstr("rounding error"),
                                         HasSubstr(fmt::format("f32, 4, 0, 1, {},", tolerance))));
    EXPECT_THAT(fate(tune({"--tolerance", "1e-5"}), 1), HasSubstr("mismatch"));
}

TEST_F(OwnRounding, NorDoesOneThatCancels) {
    write_sums("sums[i] += in[4 * r + i]", "(1 if i < 4000 else -0.99) * (1 + i % 1000 / 1999)");
    expect_only_the_right_one_to_pass(tune());
}

TEST_F(OwnRounding, NorOneThatAtomicsMake) {
    write_sums("atomicAdd(&sums[i], in[4 * r + i])", "0.1");
    expect_only_the_right_one_to_pass(tune());
}

TEST_F(OwnRounding, AWrongLaunchIsNotPardonedByTheNext) {
    write_problem(R"(
#if MODE == 1
__device__ int launches[4];
#endif
__global__ void k(const float* in, float* sums) {
    int first = 0;
#if MODE == 1
    first = launches[threadIdx.x]++ == 0;
#endif
    for (int r = first; r < 500; r++) sums[threadIdx.x] += in[r];
})",
                  R"toml(
params = { MODE = [0, 1] }
reorders_sums = "MODE == 1"
launch = { grid = [1], block = [4] }
[args]
in = { shape = [500], fill = "uniform(1, 2)" }
sums = { shape = [4], fill = 0 }
)toml");
    EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: sums["));
}

}  // namespace
}  // namespace warptune::testing
