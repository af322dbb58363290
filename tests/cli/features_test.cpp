// The keys that templates rely on, in a user's own problem file: a separate original, textures, a layout,
// named inputs, and sizes as macros.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Features : public TuningTest {
protected:
    void write_columns(std::string_view top = "") const {
        scratch.write("original.cu", R"(
__global__ void rowSums(float* sums, const float* cells, int rows, int width) {
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= rows) return;
    for (int c = 0; c < width; c++) { sums[r] += cells[r * width + c]; __threadfence_block(); }
})");
        write_problem(R"(
#include <warptune/access.cuh>
__global__ void k(warptune::Input<float, warptune::LOAD> cells, float* sums, int width, int rows, int last) {
#if FIXED_WIDTH
    width = FIXED_WIDTH;
#endif
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r > last) return;
    float sum = sums[r];
    for (int c = 0; c < width; c++) sum += cells[ORDER_columns ? c * rows + r : r * width + c];
    sums[r] = sum;
})",
                      fmt::format(R"toml({}
any_size = true
input = "noise"
options = ["-DORDER_columns=0"]
sizes = {{ rows = {}, width = 32 }}
params = {{ LOAD = ["plain", "texture"], ORDER = ["rows", "columns"], CONSTANT = [0, 1] }}
macros = {{ FIXED_WIDTH = "width if CONSTANT else 0" }}
launch = {{ grid = ["ceil_div(rows, 64)"], block = [64] }}
original = {{ source = "original.cu", kernel = "rowSums", launch = {{ grid = ["ceil_div(rows, 128)"], block = [128] }} }}
inputs.ramp.cells = {{ fill = "i % 7" }}
layouts.columns = {{ when = "ORDER == 'columns'", buffer = "cells", index = "column * rows + row" }}
[args]
sums = {{ shape = ["rows"], fill = 1 }}
cells = {{ shape = ["rows", "width"], fill = "uniform(0, 1)", load = "LOAD" }}
rows = "rows"
width = "width"
last = "rows - 1"
)toml",
                                  top, on_gpu ? 500009 : 601));
    }
};

// The last row of blocks overhangs the image.
TEST_F(Features, ATableForEachPixelIsStoredInSquares) {
    scratch.write("k.cu", R"(__global__ void k(const int* level, const int* table, int* image) {
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned pixel = y * gridDim.x * blockDim.x + blockIdx.x * blockDim.x + threadIdx.x;
    if (y < HEIGHT) image[pixel] = table[pixel * 11 + level[pixel]];
})");
    scratch.write("p.toml", fmt::format(R"toml(source = "k.cu"
kernel = "k"
sizes = {{ width = {0}, height = {1} }}
options = ["-DHEIGHT={1}"]
launch = {{ grid = ["width // 8", "ceil_div(height, 8)"], block = [8, 8] }}
[args]
level = {{ shape = ["width * height"], fill = "(i % width // 3 + i // width // 2) % 11" }}
table = {{ shape = ["width * height", 11], fill = "i" }}
image = {{ shape = ["width * height"] }}
)toml",
                                        on_gpu ? 2040 : 24, on_gpu ? 1020 : 20));
    // Only a variant that gave the original's output has a time.
    EXPECT_THAT(run({"tune", "p.toml", "--budget", "8"}).out,
                ::testing::ContainsRegex("squares: [0-9.]+ re-laid"));
}

TEST_F(Features, EveryVariantVerifiesAndTheTwoWinnersStayApart) {
    write_columns();
    const nlohmann::json result = tune({"--budget", "all"});
    EXPECT_EQ(result["counts"]["ok"], 8) << result["failures"];
    EXPECT_EQ(result["input"], "noise");
    EXPECT_EQ(result["best"]["config"]["ORDER"], "rows");
    EXPECT_EQ(result["best_relaid"]["config"]["ORDER"], "columns");
    EXPECT_GT(result["best_relaid"]["conversion_us"], 0);
    EXPECT_GT(result["best_relaid"]["break_even_launches"], 0);
    EXPECT_EQ(json({"query", "p"})["config"], result["best"]["config"]);
    EXPECT_EQ(json({"query", "p", "--relaid"})["config"], result["best_relaid"]["config"]);
    EXPECT_THAT(check_export("p", {"--relaid"}), HasSubstr("to_relaid"));
}

TEST_F(Features, ATextureWinnerWithAConstantHasAGeneralVariantBehindIt) {
    write_columns(R"(constraints = ["LOAD == 'texture'", "ORDER == 'rows'"])");
    // The variant that fixes nothing is made slower, though still faster than the original.
    std::string source = read_bytes(scratch / "k.cu");
    source.replace(source.find("#endif"), 6,
                   "#else\n    __threadfence();\n    ((volatile float*)sums)[0];\n#endif");
    scratch.write("k.cu", source);
    const nlohmann::json result = tune();
    ASSERT_EQ(result["counts"]["ok"], 2) << result["failures"];
    if (result["best"]["config"]["CONSTANT"] == 1) {
        const nlohmann::json narrower = json({"query", "p", "--size", "width=31"});
        EXPECT_EQ(narrower["match"], "nearest");
        EXPECT_EQ(narrower["config"]["CONSTANT"], 0);
    } else {
        EXPECT_TRUE(on_gpu) << "the simulated clock makes the constant win";
    }
    EXPECT_THAT(check_export("p"), HasSubstr("cudaCreateTextureObject"));
}

TEST_F(Features, EachInputAndCacheModeHasItsOwnResults) {
    write_columns();
    EXPECT_EQ(tune({"--budget", "2"})["measured"], 2);
    EXPECT_EQ(tune({"--budget", "2", "--input", "ramp"})["measured"], 2);
    EXPECT_EQ(tune({"--budget", "2", "--input", "ramp", "--cache", "warm"})["measured"], 2);
    const Finished latest = run({"query", "p"});
    EXPECT_THAT(latest.out, HasSubstr("ramp input, warm cache"));
    EXPECT_THAT(latest.err, HasSubstr("latest"));
    EXPECT_EQ(json({"query", "p", "--input", "noise"})["cache"], "cold");
}

TEST_F(Features, ALayoutIsTriedInPlaceWhereBothDoNotFit) {
    write_columns();
    const std::uint64_t needed_bytes = tune({"--budget", "1", "--db", "sizing.db"})["device_bytes"];
    const nlohmann::json result = tune({"--max-memory", std::to_string(needed_bytes)});
    EXPECT_EQ(result["counts"]["ok"], 8);
    EXPECT_EQ(result["best_relaid"]["conversion_us"], nullptr);
    EXPECT_THAT(refusal({"tune", "p.toml", "--max-memory", std::to_string(needed_bytes - 1)}),
                AllOf(HasSubstr("the problem needs"), HasSubstr("for 'cells'"), HasSubstr("3 x")));
}

TEST_F(Features, TheTutorialTunesAndItsProgramsBuild) {
    const std::filesystem::path folder = project_file("examples/tutorial");
    const nlohmann::json result =
        json({"tune", folder / "blur.toml", "--size", "width=96,height=64", "--budget", "6"});
    EXPECT_EQ(failures(result), 0) << result["failures"];
    for (const char* program : {"slow.cu", "fast.cu"}) {
        const Finished built = run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC),
                                           {"-arch=sm_90", folder / program, "-o", "program"});
        EXPECT_EQ(built.status, 0) << built.out << built.err;
        if (on_gpu && result["arch"] == "sm_90") {
            EXPECT_THAT(run_program("./program", {}).out, HasSubstr("right, in"));
        }
    }
}

TEST_F(Features, EveryTemplateTunesAtAnAwkwardSize) {
    for (const auto& [name, sizes] : {std::pair{"gather", "cols=37,rows=11,levels=53"},
                                      {"strided", "n=1009,stride=17"},
                                      {"indexed", "rows=61,length=13,count=3001"},
                                      {"pitched", "width=37,height=5,depth=3"},
                                      {"records", "n=131"}}) {
        const nlohmann::json result =
            json({"tune", name, "--size", sizes, "--budget", on_gpu ? "100" : "6", "--strategy", "random"});
        EXPECT_EQ(failures(result), 0) << name << result["failures"];
        EXPECT_EQ(json({"query", name})["match"], "exact");
    }
}

}  // namespace
}  // namespace warptune::testing
