// The main job at full size, and what only a real driver does.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using FullSize = TuningTest;

TEST_F(FullSize, LaunchersFollowTheApplicationsStreamsGraphsAndErrors) {
    scratch.write("slow.cu", R"(
__constant__ int gain;
__global__ void k(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = 0; k < 50 && i < n; k++) ((volatile int*)out)[i] = gain * in[i];
})");
    scratch.write("fast.cu", R"(
#include <warptune/access.cuh>
__constant__ int gain;
__global__ void k(warptune::Input<int, warptune::LOAD> in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = gain * in[i];
})");
    scratch.write("p.toml", R"toml(
source = "fast.cu"
kernel = "k"
sizes = { n = 1048576 }
params = { LOAD = ["texture"] }
launch = { grid = ["ceil_div(n, 128)"], block = [128] }
original = { source = "slow.cu", kernel = "k", launch = { grid = ["ceil_div(n, 128)"], block = [128] } }
symbols = { gain = 3 }
args = { in = { shape = ["n"], fill = "i", load = "LOAD" }, out = { shape = ["n"] }, n = "n" })toml");
    tune();
    check_export("p");
    const std::filesystem::path library = built_file("WARPTUNE_TESTED_LIBRARY", WARPTUNE_LIBRARY);
    const Finished built =
        run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC),
                    {"--default-stream=per-thread", "-I.", "-I", project_file("db/include"),
                     project_file("tests/gpu/streams.cu"), "-Xlinker", library, "-Xlinker",
                     "-rpath=" + library.parent_path().string(), "-o", "streams"});
    ASSERT_EQ(built.status, 0) << built.out << built.err;
    EXPECT_EQ(run_program("./streams", {}).out,
              "library in a graph: tuned, cudaSuccess, 0 then 5\n"
              "library after an error: tuned, 6, cudaErrorMemoryAllocation\n"
              "export in a graph: tuned, cudaSuccess, 0 then 5\n"
              "export after an error: tuned, 6, cudaErrorMemoryAllocation\n");
}

TEST_F(FullSize, TheGatherVerifiesEveryLoadStrategyAndExportsItsWinner) {
    const nlohmann::json result =
        json({"tune", "gather", "--budget", "300", "--strategy", "random", "--max-memory", "2.5GiB"});
    EXPECT_EQ(failures(result), result["counts"]["resource_limit"]) << result["failures"];
    for (const nlohmann::json& load : result["knobs"]["LOAD_TABLE"])
        EXPECT_NE(load["best_us"], nullptr) << load;
    EXPECT_EQ(json({"query", "gather"})["config"], result["best"]["config"]);
    check_export("gather");
}

}  // namespace
}  // namespace warptune::testing
