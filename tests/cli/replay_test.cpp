// Calls as programs make them: textures, pointers in buffers, written variables, other launches, slow
// kernels.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::Contains;

class Replay : public TuningTest {
protected:
    template <class T>
    void write_values(const std::string& file, const std::vector<T>& values) const {
        scratch.write(
            file, std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)));
    }

    void edit_problem(const std::string& from, const std::string& to,
                      const std::string& file = "p.toml") const {
        std::string text = read_bytes(scratch / "p.toml");
        scratch.write(file, text.replace(text.find(from), from.size(), to));
    }

    static std::vector<std::string> warnings(const nlohmann::json& result) { return result["warnings"]; }
};

TEST_F(Replay, TexturesAreSampledAsDescribedAndSurfacesAreCompared) {
    write_problem(R"(
struct Images { int step; cudaTextureObject_t array; };
__global__ void k(cudaTextureObject_t plane, Images images, cudaTextureObject_t line, cudaSurfaceObject_t sums,
                  const int* offsets, float* out) {
    int x = threadIdx.x, y = threadIdx.y;
    out[4 * y + x] = tex2D<float>(plane, x + 1.f, y + .5f) + tex2D<float>(images.array, x + 1.5f, y + .5f) +
                     tex1Dfetch<int>(line, x) - offsets[x];
    int sum = surf2Dread<int>(sums, 4 * x, y) + images.step;
    surf2Dwrite(sum + (MODE == 1 && x == 3 && y == 1), sums, 4 * x, y);
})",
                  R"toml(
params = { MODE = [0, 1, 2] }
launch = { grid = [1], block = [4, 2] }
[args]
plane = { texture = "pitched", data = "padded", format = "f32", extent = [4, 2], pitch_bytes = 512, filter = "linear", addressing = "clamp" }
images = { step = 5, array = { texture = "array", data = "dense", format = "f32", extent = [4, 2], addressing = "border" } }
line = { texture = "linear", data = "offsets", format = "i32", extent = [4] }
sums = { surface = "array", data = "counts", format = "i32", extent = [4, 2] }
offsets = { shape = [4], fill = "7 + i" }
out = { file = "zeros.bin", expect = "out.bin" }
[regions]
padded = { type = "float", shape = [256], fill = "i" }
dense = { type = "float", shape = [8], fill = "1000 * i" }
counts = { type = "int", file = "zeros.bin", expect = "fives.bin" }
)toml");
    write_values("zeros.bin", std::vector<int>(8, 0));
    write_values("fives.bin", std::vector<int>(8, 5));
    write_values<float>("out.bin", {1000.5, 2001.5, 3002.5, 3, 5128.5, 6129.5, 7130.5, 131});
    const nlohmann::json result = tune();
    EXPECT_THAT(fate(result, 1), HasSubstr("mismatch: counts[7] is 6, and should be 5"));
    EXPECT_EQ(failures(result), 1);
    EXPECT_THAT(warnings(result), Contains(HasSubstr("cannot see the memory behind a texture")));
    EXPECT_THAT(run({"export", "p"}).out, AllOf(HasSubstr("It has no self-test"), HasSubstr("#error")));

    edit_problem("extent = [4, 2], pitch", "extent = [4, 3], pitch");
    EXPECT_THAT(run({"check", "p.toml"}).err,
                HasSubstr("'plane' covers 1040 bytes, and 'padded' has only 1024"));
}

TEST_F(Replay, PointersInBuffersLeadToMemoryThatIsVerified) {
    write_problem(R"(
__global__ void k(float** rows, float* own) {
    rows[blockIdx.x][threadIdx.x] *= MODE == 1 && blockIdx.x == 1 ? 3 : 2;
    if (MODE == 2 && blockIdx.x == 0 && threadIdx.x == 0) rows[0][4] = own[0];
})",
                  R"toml(
params = { MODE = [0, 1, 2, 3] }
launch = { grid = [3], block = [4] }
[args]
rows = { file = "rows.bin", holds_pointers = true }
own = { file = "four.bin", address = "0x7f0000001020", memory = "managed" }
[regions]
heap = { type = "float", file = "ones.bin", expect = "twos.bin", address = "0x7f0000001000", memory = "mapped" }
)toml");
    write_values<std::uint64_t>("rows.bin", {0x7f0000001010, 0x7f0000001000, 0x7f0000001020});
    write_values("four.bin", std::vector<float>(4, 1));
    write_values("ones.bin", std::vector<float>(8, 1));
    write_values("twos.bin", std::vector<float>(8, 2));
    const nlohmann::json result = tune();
    EXPECT_THAT(fate(result, 1), HasSubstr("mismatch: heap[0] is 3, and should be 2"));
    EXPECT_THAT(fate(result, 2), HasSubstr("writes past the end of 'heap'"));
    EXPECT_EQ(failures(result), 2);

    edit_problem("0x7f0000001020", "0x7f0000001018");
    EXPECT_THAT(run({"check", "p.toml"}).err, HasSubstr("the address of 'own' lies inside 'heap'"));
}

TEST_F(Replay, WrittenVariablesAreResetAndCompared) {
    write_problem(R"(
__device__ int count = 10;
__device__ int sums[2];
__global__ void k() {
    atomicAdd(&count, 1 + (MODE == 1));
    atomicAdd(&sums[threadIdx.x & 1], MODE == 2 ? 0 : 1);
})",
                  R"toml(
cache = "warm"
params = { MODE = [0, 1, 2, 3] }
launch = { grid = [1], block = [32] }
symbols = { count = {}, sums = "100 * i" }
)toml");
    const nlohmann::json result = tune();
    EXPECT_THAT(fate(result, 1), HasSubstr("count[0] is 74, and should be 42"));
    EXPECT_THAT(fate(result, 2), HasSubstr("sums[0] was not written, and should be 16"));
    EXPECT_EQ(failures(result), 2);
    EXPECT_EQ(result["cache"], "warm");
    EXPECT_THAT(run({"export", "p"}).err, HasSubstr("the kernel writes the variable 'count'"));

    edit_problem("count = {}, ", "");
    EXPECT_THAT(run({"check", "p.toml"}).err, HasSubstr("may write the variable 'count'; list it"));
}

TEST_F(Replay, AVariantThatFailsOnAnotherLaunchIsRuledOut) {
    write_problem(R"(
__global__ void k(const int* rounds, int* out) {
    int value = threadIdx.x;  // or ptxas works the loop out
    for (int i = 0; i < (MODE == 0 ? 20000 : MODE == 1 ? 1 : 5000); i++) value = (value * value + i) | 1;
    out[threadIdx.x] = (MODE == 1 ? 3 : rounds[threadIdx.x]) + (value == rounds[0] + 1);
})",
                  R"toml(
other_launches = ["other.toml"]
params = { MODE = [0, 1, 2] }
launch = { grid = [1], block = [32] }
args = { rounds = { shape = [32], fill = 3 }, out = { shape = [32] } }
)toml");
    edit_problem("fill = 3", "fill = 4", "other.toml");
    const nlohmann::json result = tune();
    EXPECT_THAT(fate(result, 1), HasSubstr("on the launch in other.toml: out[0] is 3, and should be 4"));
    EXPECT_EQ(result["best"]["config"]["MODE"], 2);
}

TEST_F(Replay, ASlowKernelIsScreenedOnPartOfItsLaunchAndReportedWhole) {
    if (on_gpu) GTEST_SKIP() << "the simulated clock makes the kernel slow";
    write_problem(R"(
__global__ void k(int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int turn = 0; turn < (MODE == 3 ? 1 : MODE == 1 ? 2 : 6 + MODE); turn++)
        if (i < n) ((volatile int*)out)[i] = i + (MODE == 3 && i == n - 1);
})",
                  R"toml(
any_size = true
sizes = { n = 32768 }
params = { MODE = "range(6)" }
launch = { grid = ["ceil_div(n, 256)"], block = [256] }
args = { out = { shape = ["n"] }, n = "n" }
)toml");
    environment["WARPTUNE_TEST_SLOWNESS"] = "10000";
    const nlohmann::json result = tune({"--budget", "100s"});
    EXPECT_THAT(fate(result, 3), HasSubstr("mismatch: out[32767]"));
    EXPECT_EQ(result["best"]["config"]["MODE"], 1);
    EXPECT_EQ(result["measured"], 2);
    EXPECT_EQ(result["screened"], 4);
    const nlohmann::json whole = tune({"--budget", "all", "--fresh"});
    EXPECT_EQ(whole["measured"], 6);
    EXPECT_NEAR(result["best"]["time_us"].get<double>() / whole["best"]["time_us"].get<double>(), 1, 0.01);
}

}  // namespace
}  // namespace warptune::testing
