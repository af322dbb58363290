// Random variants of kernels in many styles give the original's output. The test driver gets awkward sizes.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

struct Sample {
    std::string problem;  // under tests/
    std::string small_sizes;
    bool exports = false;
    // It rounds a sum of two products to an index, and the compiler may fuse the other one in a variant.
    bool feels_rounding = false;
};

void PrintTo(const Sample& sample, std::ostream* out) {
    *out << sample.problem;
}

class RewrittenKernel : public TuningTest, public ::testing::WithParamInterface<Sample> {};

TEST_P(RewrittenKernel, EveryVariantTriedIsRight) {
    const auto& [problem, small_sizes, exports, feels_rounding] = GetParam();
    const std::filesystem::path file = project_file("tests/" + problem + ".toml");
    Words words{"tune", file, "--strategy", "random", "--budget", on_gpu ? "100" : "14"};
    if (!on_gpu) words.insert(words.end(), {"--size", small_sizes});
    const nlohmann::json result = json(words);
    for (const nlohmann::json& failure : result["failures"]) {
        const std::string detail = failure["detail"];
        const bool was_caught =
            detail.starts_with("as compiled, it may round") || detail.starts_with("on a second call");
        EXPECT_TRUE(failure["status"] == "resource_limit" || (feels_rounding && was_caught)) << failure;
    }
    EXPECT_GE(result["counts"]["ok"], 12);
    if (!exports && !on_gpu) return;
    check_export(file.stem());
    if (!result["best_relaid"].is_null()) check_export(file.stem(), {"--relaid"});
}

INSTANTIATE_TEST_SUITE_P(Kernels, RewrittenKernel,
                         ::testing::ValuesIn(std::vector<Sample>{
                             {"cases/slow/indexed_add", "rows=768,length=11"},
                             {"cases/slow/orders", "n=768"},
                             {"cases/slow/strided_sum", "n=1003"},
                             {"cases/slow/volume_bump", "w=48,h=7,d=24"},
                             {"kernels/grid_stride", "n=1201,blocks=3"},
                             {"kernels/half_bias", "tokens=7,pairs=101"},
                             {"kernels/helpers", "n=333"},
                             {"kernels/histogram", "n=1531"},
                             {"kernels/image_warp", "width=70,height=13", false, true},
                             {"kernels/matmul", "m=19,n=35,k=9"},
                             {"kernels/nbody", "n=67"},
                             {"kernels/reduction", "n=5003"},
                             {"kernels/resample", "width=37,height=11", true},
                             {"kernels/sparse", "rows=301"},
                             {"kernels/stencil", "nx=37,ny=29"},
                             {"kernels/swapped", "rows=37,cols=21", true},
                             {"kernels/transpose", "width=45,height=19"},
                             {"kernels/volume_blur", "w=11,h=7,d=13"},
                         }));

}  // namespace
}  // namespace warptune::testing
