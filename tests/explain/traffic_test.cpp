// The figures for patterns whose answers are known.
#include "tests/explain/explain_test.hpp"

namespace warptune::testing {
namespace {

// "in loads 8 4.00 100% 4": requests, sectors, used share and stride.
std::vector<std::string> traffic_lines(const Explanation& explanation) {
    std::vector<std::string> lines;
    lines.reserve(explanation.traffic.size());
    for (const Traffic& one : explanation.traffic)
        lines.push_back(fmt::format("{} {} {:.0f} {:.2f} {:g}% {}", one.buffer,
                                    one.is_store ? "stores" : "loads", one.requests, one.sectors_per_request,
                                    100 * one.used_share,
                                    one.stride_bytes ? std::to_string(*one.stride_bytes) : "none"));
    return lines;
}

using ::testing::ElementsAre;

TEST(Traffic, IsExactForKnownPatterns) {
    const Scratch scratch;
    OriginalBench bench(written_problem(scratch, R"(
__global__ void k(float* back, char* bytes, float* one, float* shifted, float* third, float4* wide, float* z) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 four = wide[i];
    float sum = back[255 - i] + bytes[i] + one[3] + shifted[i + 1] + third[3 * i] + four.x + four.y + four.z + four.w;
    atomicAdd(z + i / 16, sum);
    if (i % 32 == 7) shifted[0] = 1;
})",
                                        "grid = [4], block = [64]", R"(
back = { shape = [256], fill = 1 }
bytes = { shape = [256], fill = 1 }
one = { shape = [4], fill = 1 }
shifted = { shape = [257], fill = 1 }
third = { shape = [768], fill = 1 }
wide = { shape = [256], fill = 1 }
z = { shape = [256], fill = 0 })"));
    EXPECT_THAT(traffic_lines(bench.explained()),
                ElementsAre("back loads 8 4.00 100% -4", "bytes loads 8 1.00 100% 1",
                            "one loads 8 1.00 12.5% 0", "shifted loads 8 5.00 80% 4",
                            "shifted stores 8 1.00 12.5% none", "third loads 8 12.00 33.3333% 12",
                            "wide loads 8 16.00 100% 16", "z stores 8 1.00 25% 0"));
}

TEST(Traffic, FollowsCallsGenericAddressesGuardsAndVariables) {
    const Scratch scratch;
    OriginalBench bench(written_problem(scratch, R"(
__device__ float gains[64];
__device__ float fixed[2] = {1, 2};
__device__ __noinline__ float at(const float* from, int i) { return from[i]; }
__global__ void k(float* in, float* out) {
    __shared__ float tile[40];
    int i = threadIdx.x;
    float own[4] = {1, 2, 3, 4};
    tile[i] = gains[i];
    __syncthreads();
    float sum = at(in, 2 * i) + at(tile, i) + at(own, i % 4) + fixed[i % 2];
    asm volatile("{ .reg .pred p; setp.ge.s32 p, %2, 8; @!p st.global.f32 [%0], %1; }" ::"l"(out + i), "f"(sum), "r"(i));
})",
                                        "grid = [1], block = [40]", R"(
in = { shape = [80], fill = 1 }
out = { shape = [40], fill = 0 }
[symbols]
gains = { fill = 2 })"));
    // The second warp has 8 threads.
    EXPECT_THAT(traffic_lines(bench.explained()),
                ElementsAre("(other) loads 2 1.00 25% 4", "gains loads 2 2.50 100% 4",
                            "in loads 2 5.00 50% 8", "out stores 1 1.00 100% 4"));
}

TEST(Traffic, KeepsDivergedLanesApart) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, R"(
        float sum = 0;
        #pragma unroll 1
        for (int k = 0; k <= i % 4; k++) sum += in[8 * i + k];
        out[i] = sum;)",
                                       128, 1024));
    // 32, 24, 16 and 8 lanes, each in a sector of its own.
    EXPECT_THAT(traffic_lines(bench.explained()),
                ElementsAre("in loads 16 20.00 12.5% 32", "out stores 4 4.00 100% 4"));
}

TEST(Traffic, ASampleOfWarpsCoversTheGridAndEveryPlaceInABlock) {
    const Scratch scratch;
    // A quarter of the warps in the second half of the grid touch 32 sectors, and all others 4.
    OriginalBench bench(in_out_problem(
        scratch, "out[i] = in[(i >= 16384 && i % 128 >= 96 ? 8 : 1) * (i % 32)];", 32768, 256));
    const Explanation explanation = bench.explained();
    EXPECT_EQ(explanation.traffic.at(0).requests, 1024);
    EXPECT_NEAR(explanation.traffic.at(0).sectors_per_request, 7.5, 1.5);
    EXPECT_EQ(explanation.occupancy, 1);
    EXPECT_EQ(explanation.waves, 8);
}

TEST(Traffic, TheEndOfALoopTooLongForTheLogCountsToo) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, R"(
        float sum = 0;
        for (int k = 0; k < 4000; k++) sum += in[(k < 3000 ? 1 : 8) * (i % 32) + 8 * (k % 7)];
        out[i] = sum;)",
                                       128, 512));
    const Traffic loads = bench.explained().traffic.at(0);
    EXPECT_NEAR(loads.requests, 16000, 800);
    EXPECT_NEAR(loads.sectors_per_request, 11, 0.55);
}

}  // namespace
}  // namespace warptune::testing
