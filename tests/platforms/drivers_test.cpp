// A driver that is older than NVRTC, set up for debugging, or cut into MIG slices.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Drivers : public TuningTest {
protected:
    void SetUp() override {
        environment.erase("WARPTUNE_PTX_ONLY");
        environment["WARPTUNE_LIBCUDA"] = environment["WARPTUNE_LIBNVRTC"] = WARPTUNE_STRICT_CUDA;
    }
};

TEST_F(Drivers, OneThatRefusesPtxStillGivesAnExplanation) {
    write_doubling("", 2);
    const nlohmann::json result = tune();
    ASSERT_FALSE(result["explanation"].is_null()) << result["warnings"];
    EXPECT_EQ(result["explanation"]["traffic"][0]["buffer"], "in");
    EXPECT_EQ(result["explanation"]["traffic"][0]["requests"], 32);
}

TEST_F(Drivers, TheProbeKeepsVariablesCallsAndOddText) {
    write_problem(R"(
__constant__ float factor;
__device__ float steps[2] = {1, 2};
__device__ __noinline__ float scaled(const float* from) { return *from * factor; }
__global__ void k(float* in, float* out) {
    asm volatile("// \"quoted\" \\ ?\?/");
    out[threadIdx.x] = scaled(in + 8 * threadIdx.x) + steps[threadIdx.x % 2];
})",
                  R"toml(
options = ["-lineinfo", "-std=c++14"]
params = { MODE = [0, 1] }
launch = { grid = [1], block = [64] }
symbols.factor = { fill = 3 }
args = { in = { shape = [512], fill = "i" }, out = { shape = [64] } })toml");
    const nlohmann::json result = tune();
    ASSERT_FALSE(result["explanation"].is_null()) << result["warnings"];
    std::map<std::string, double> sectors;
    for (const nlohmann::json& traffic : result["explanation"]["traffic"])
        sectors[traffic["buffer"]] = traffic["sectors_per_request"];
    EXPECT_EQ(sectors, (std::map<std::string, double>{{"(other)", 1}, {"in", 32}, {"out", 4}}));
}

TEST_F(Drivers, DebuggingVariablesDoNotReachTheGpuWorker) {
    const Words debugging{"CUDA_LAUNCH_BLOCKING", "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",
                          "CUDA_DEVICE_WAITS_ON_EXCEPTION", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION"};
    for (const std::string& name : debugging) environment[name] = "1";
    environment["CUDA_VISIBLE_DEVICES"] = "0";
    environment["WARPTUNE_TEST_VARIABLES"] = scratch / "variables";
    json({"devices"});
    const std::string seen = read_bytes(scratch / "variables");
    EXPECT_THAT(seen, HasSubstr("CUDA_VISIBLE_DEVICES=0"));
    for (const std::string& name : debugging) ASSERT_THAT(seen, ::testing::Not(HasSubstr(name)));
    write_doubling("", 2);
    EXPECT_EQ(tune()["counts"]["ok"], 2);
}

TEST_F(Drivers, MigSlicesOfOneCardDoNotShareALock) {
    environment["WARPTUNE_TEST_DEVICES"] = "2";
    write_doubling("", 2);
    for (const char* slice : {"0", "1"}) tune({"--device", slice, "--fresh"});
    int locks = 0;
    for (const auto& file : std::filesystem::directory_iterator(scratch.folder()))
        locks += file.path().extension() == ".lock";
    EXPECT_EQ(locks, 2);
}

}  // namespace
}  // namespace warptune::testing
