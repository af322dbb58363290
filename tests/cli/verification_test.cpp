// What passes as the original's output, and what does not.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using Verification = TuningTest;

TEST_F(Verification, AScribbleOnAnInputFailsAndSpoilsNoLaterVariant) {
    write_doubling(
        "if (MODE == 1) { out[i] = 2 * in[i]; if (i == 7) in[i] = 0; return; }\n"
        "if (MODE == 2 && i == 0) out[-1] = 0;\n"
        "if (MODE == 3 && i == 0) in[n + 100] = 0;",
        5);
    const nlohmann::json result = tune({"--budget", "all", "-j1"});
    EXPECT_EQ(fate(result, 1), "mismatch: changes 'in', which the original leaves alone");
    EXPECT_THAT(fate(result, 2), HasSubstr("out_of_bounds: writes before the start of 'out'"));
    EXPECT_THAT(fate(result, 3), HasSubstr("out_of_bounds: writes past the end of 'in'"));
    EXPECT_EQ(fate(result, 4), "ok");
}

// A sum that is linear in the words is 0 for these, whichever of the values they all have.
TEST_F(Verification, AChangeToEveryElementOfAUniformBufferIsSeen) {
    write_problem(R"(
__global__ void k(double* in, double* out) {
    for (int i = threadIdx.x; i < 131072; i += blockDim.x) {
        out[i] = -out[i];
        if (MODE == 1) in[i] = 0;
    }
    if (in[0] < 0) in[0] = 0;
})",
                  R"toml(
params = { MODE = [0, 1] }
launch = { grid = [1], block = [1024] }
args = { in = { shape = [131072], fill = 2 }, out = { shape = [131072], fill = 2 } })toml");
    EXPECT_EQ(fate(tune(), 1), "mismatch: changes 'in', which the original leaves alone");
}

TEST_F(Verification, ABufferLiesWhereInAPageTheProblemSays) {
    write_problem(
        "__global__ void k(int* a, int* b) { *a = MODE ? 0 : size_t(a) % 4096, *b = MODE ? 1536 : size_t(b) "
        "% 4096; }",
        R"toml(
params = { MODE = [0, 1] }
launch = { grid = [1], block = [1] }
args = { a = { shape = [1] }, b = { shape = [1], page_offset_bytes = 1536 } })toml");
    EXPECT_EQ(fate(tune(), 1), "ok");
}

TEST_F(Verification, CopyingOneGuardOverAnotherIsCaught) {
    write_doubling("if (MODE == 1 && i == 0) out[n] = in[n];", 2);
    EXPECT_THAT(fate(tune(), 1), HasSubstr("out_of_bounds"));
}

TEST_F(Verification, TheToleranceIsRelativeAndSettable) {
    write_doubling("if (MODE) { out[i] = 2 * in[i] * (MODE == 1 ? 1.000002f : 1.001f); return; }", 3);
    const nlohmann::json usual = tune();
    EXPECT_EQ(fate(usual, 1), "ok");
    EXPECT_THAT(fate(usual, 2), HasSubstr("mismatch"));
    EXPECT_EQ(failures(tune({"--tolerance", "0.01"})), 0);
    EXPECT_EQ(failures(tune({"--bit-identical"})), 2);
}

TEST_F(Verification, OneHugeValueDoesNotLoosenTheOthers) {
    write_doubling(
        "if (i == 0) { out[i] = 1e30f; return; }\n if (MODE == 1 && i == 500) { out[i] = 5; return; }", 2);
    EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: out[500] is 5"));
}

TEST_F(Verification, AHugeMarkInMostPlacesDoesNotLoosenTheOthers) {
    write_doubling("if (i % 5 < 4) { out[i] = -1e9f; return; }\n if (MODE == 1) { out[i] = 0; return; }", 2);
    EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: out[4] is 0"));
}

TEST_F(Verification, HugeDataThatIsLeftAloneDoesNotLoosenTheFewThatAreWritten) {
    write_problem("__global__ void k(float* all) { all[1500 + threadIdx.x] = all[0] / 1e9f + MODE; }", R"toml(
params = { MODE = [0, 1] }
launch = { grid = [1], block = [32] }
args = { all = { shape = [65536], fill = "1e9" } })toml");
    EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: all[1500] is 2"));
}

TEST_F(Verification, AKernelThatWorksOnlyOnItsFirstLaunchFails) {
    write_doubling(
        "\n#if MODE\n static __device__ bool done[1000]; if (done[i]) return; done[i] = true;\n#endif", 2);
    EXPECT_THAT(fate(tune(), 1), HasSubstr("was not written"));
}

TEST_F(Verification, AnOutputFilledWithZerosStillNeedsItsZerosWritten) {
    write_problem(
        "__global__ void k(int* out) { if (MODE == 0 || threadIdx.x % 2) out[threadIdx.x] = threadIdx.x % 2; "
        "}",
        R"toml(
params = { MODE = [0, 1] }
launch = { grid = [1], block = [32] }
args.out = { shape = [32], fill = 0 }
)toml");
    EXPECT_THAT(fate(tune(), 1), HasSubstr("out[0] was not written"));
}

TEST_F(Verification, UpdatedStructsAreRestoredAndComparedByField) {
    write_problem(R"(
struct Inner { short count[3]; };
struct Item { char tag; double sum; Inner inner; };
__global__ void k(Item* items) {
    Item& item = items[threadIdx.x];
    item.sum += item.inner.count[1];
    item.inner.count[2] += MODE == 1 && threadIdx.x == 9 ? 2 : 1;
    if (MODE == 2) reinterpret_cast<char*>(&item)[3] = 77;
})",
                  R"toml(
params = { MODE = [0, 1, 2] }
launch = { grid = [1], block = [64] }
args.items = { shape = [64], fill = { tag = 1, sum = "normal", inner = { count = 5 } } }
)toml");
    const nlohmann::json result = tune();
    EXPECT_EQ(fate(result, 1), "mismatch: items[9].inner.count[2] is 7, and should be 6");
    EXPECT_EQ(fate(result, 2), "ok") << "padding is not compared";
}

TEST_F(Verification, ThePaddingOfAPitchedBufferMustStay) {
    write_problem(R"(
__global__ void k(cudaPitchedPtr image) {
    short* row = (short*)((char*)image.ptr + blockIdx.x * image.pitch);
    if (threadIdx.x * sizeof(short) < image.xsize + 2 * MODE) row[threadIdx.x]++;
})",
                  R"toml(
params = { MODE = [0, 1] }
launch = { grid = [3], block = [32] }
args.image = { type = "short", shape = [3, 21], fill = "i" }
)toml");
    EXPECT_THAT(fate(tune(), 1), HasSubstr("the padding after row 0 of 'image' changed"));
}

TEST_F(Verification, VariantsPastALimitNameIt) {
    write_problem(R"(
__global__ void k(int* out) {
    __shared__ int fixed[MODE == 1 ? 20000 : 32];
    fixed[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = fixed[31 - threadIdx.x];
})",
                  R"toml(
params = { MODE = [0, 1, 2, 3] }
launch = { grid = [1], block = ["2048 if MODE == 3 else 32"], shared_bytes = "300000 if MODE == 2 else 0" }
args.out = { shape = [32] }
)toml");
    environment.erase("WARPTUNE_PTX_ONLY");
    const nlohmann::json result = on_gpu ? tune() : json({"check", "p.toml"});
    EXPECT_THAT(fate(result, 1), HasSubstr("resource_limit: static shared memory"));
    EXPECT_THAT(fate(result, 2), HasSubstr("resource_limit: shared memory per block: needs 300000"));
    EXPECT_THAT(fate(result, 3), HasSubstr("resource_limit: threads per block: needs 2048"));
}

TEST_F(Verification, AnOriginalThatCannotBeTheReferenceIsRefused) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"if (i == 0) *(volatile int*)8 = 0;", "the original faults"},
        {"out[i] = fmaxf(out[i], 2 * in[i]); return;", "depends on what 'out' held before the launch"},
        {"out[i] = sqrtf(-in[i]); return;", "writes only NaN"},
        {"if (in[i] > 0) return;", "writes nothing"},
        {"out[i] = clock64() % 100003; return;", "differs from run to run"}};
    for (const auto& [statement, message] : cases) {
        write_doubling(statement, 1);
        EXPECT_THAT(refusal({"tune", "p.toml"}), HasSubstr(message)) << statement;
    }
}

TEST_F(Verification, IdenticalVariantsReportNoGain) {
    environment["WARPTUNE_TEST_NOISE"] = "0.02";
    // A store that never happens keeps their machine code apart, so each is timed.
    write_doubling("if (n == -MODE - 1) out[1] = MODE + 100;", 40);
    const nlohmann::json result = tune({"--budget", "all"});
    EXPECT_EQ(result["counts"]["ok"], 40);
    EXPECT_EQ(result["best"]["is_original"], true);
    EXPECT_EQ(result["best"]["speedup"], 1.0);
}

}  // namespace
}  // namespace warptune::testing
