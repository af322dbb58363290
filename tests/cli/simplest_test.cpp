// The winner that is stored is the simplest, and each of its knobs is credited. The times are simulated.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Simplest : public TuningTest {
protected:
    // Its time follows the number of loads.
    void write_loads(std::string_view loads, std::string_view knobs) const {
        write_problem(fmt::format("__global__ void k(const volatile float* in, float* out) {{\n"
                                  "#pragma unroll 1\nfor (int r = 0; r < {}; r++) in[threadIdx.x * 32];\n"
                                  "out[threadIdx.x] = 1;\n}}",
                                  loads),
                      fmt::format("{}\nlaunch = {{ grid = [1], block = [32] }}\n[args]\n"
                                  "in = {{ shape = [1024], fill = 1 }}\nout = {{ shape = [32] }}",
                                  knobs));
    }
};

TEST_F(Simplest, IdleKnobsGoAndTheOthersAreCredited) {
    // C and D cover for each other, and E means nothing without A.
    write_loads("(A ? 300 : 900) - B - (C || D ? 60 : 0) - 40 * E",
                "params = { A = [0, 1], B = [0, 1], C = [0, 1], D = [0, 1], E = [0, 1] }\n"
                "constraints = ['A == 1 or E == 0']");
    const nlohmann::json best = tune({"--budget", "all"})["best"];
    EXPECT_EQ(best["config"]["B"], 0);
    EXPECT_EQ(best["config"]["C"].get<int>() + best["config"]["D"].get<int>(), 1);
    const nlohmann::json& credits = best["credits"];
    ASSERT_EQ(credits.size(), 3U);
    EXPECT_EQ(credits[0]["knob"], "A");
    EXPECT_EQ(credits[0]["with"], nlohmann::json::array({"E"}));
    EXPECT_GT(credits[0]["slowdown"], 2);
    EXPECT_EQ(credits[2]["knob"], "E");
    EXPECT_NEAR(credits[2]["slowdown"].get<double>(), 1.15, 0.06);
    EXPECT_THAT(run({"tune", "p.toml", "--budget", "all"}).out, HasSubstr("back as written: A with E "));
}

}  // namespace
}  // namespace warptune::testing
