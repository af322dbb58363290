// The knobs of kernels whose threads cooperate: what they must refuse, and what they change.
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string kernel_with(std::string_view before, std::string_view statements, std::string_view name = "k") {
    return fmt::format(R"({}
extern "C" __global__ void {}(const float* __restrict__ in, float* out, int n) {{
    __shared__ float tile[96];
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    tile[t] = in[i];
    {}
    out[i] = tile[95 - t];
}})",
                       before, name, statements);
}

TEST(BlockFacts, ShowWhetherThreadsThatHaveEndedAreStillAwaited) {
    const char* const barrier = "may not all reach a barrier";
    const char* const exchange = "may not all reach an exchange within their warp";
    const std::vector<std::pair<const char*, const char*>> cases{
        {"if (i >= n) return; __syncthreads();", barrier},
        {"if (i < n) { out[0] = 1; __syncthreads(); }", barrier},
        {"if (t >= 64) return; __syncthreads();", barrier},
        {"for (int j = t; j < n; j += 96) { tile[t] += in[j]; __syncthreads(); }", barrier},
        {"if (out[500] != 0) return; __syncthreads();", barrier},
        {"int m = 1; if (t == 0) { out[1] = 2; m = n; } while (m-- > 0) __syncthreads();", barrier},
        {"int m = 0; while (in[m] < t) m++; if (m > 3) return; __syncthreads();", barrier},
        {"if (i >= n) return; tile[t] = __shfl_xor_sync(~0u, in[t], 1);", exchange},
        {"if (t < 48) tile[t] = __shfl_xor_sync(~0u, in[t], 1);", exchange},
        {"if (t + n < 64) tile[t] = __shfl_xor_sync(~0u, in[t], 1);", exchange},
        {"if (t >> 4 == n) tile[t] = __shfl_xor_sync(~0u, in[t], 1);", exchange},
        {"__syncthreads(); if (i >= n) asm volatile(\"exit;\");", "run `exit`"},
        {"asm volatile(\"bar.sync 1, 64;\");", "run `bar`"},
        {"__syncthreads(); if (i >= n) return;", ""},
        {"if (blockIdx.x >= n) return; __syncthreads();", ""},
        {"if (i < n) out[i] = 0; __syncthreads();", ""},
        {"if (i >= n) __trap(); __syncthreads();", ""},
        {"for (int j = 0; j < in[blockIdx.x]; j++) { if (t < j) tile[t] += in[j]; __syncthreads(); }", ""},
        {"while (__syncthreads_or(tile[t] > n)) tile[t] /= 2;", ""},
        {"if (t < 32) tile[t] = __shfl_xor_sync(~0u, in[t], 1);", ""},
        {"if (unsigned(i) / warpSize >= n) return; tile[t] = __shfl_xor_sync(~0u, in[t], 1);", ""}};
    CompileRequest request{.arch = 90};
    request.ptx_only = true;
    for (std::size_t k = 0; k < cases.size(); k++)
        request.source += kernel_with("", cases[k].first, fmt::format("k{}", k));
    const Binary binary = Derived::compiler().compile(request);
    ASSERT_TRUE(binary.built()) << binary.log;
    const auto facts = [&](std::size_t k) { return analyse_ptx(binary.ptx, fmt::format("k{}", k)).blocks; };
    for (std::size_t k = 0; k < cases.size(); k++)
        EXPECT_EQ(facts(k).why_out_of_step_in_whole_warps, cases[k].second) << cases[k].first;
    EXPECT_EQ(facts(cases.size() - 2).why_out_of_step, exchange) << "a warp may hold parts of two rows";
}

struct Refusal {
    const char* before;
    const char* statements;
    const char* note;
};

void expect_left_out(const char* knob, std::initializer_list<Refusal> refusals,
                     std::string_view call = plain_call) {
    const HiddenLibclang hidden;
    for (const Refusal& refusal : refusals) {
        const Derived derived(kernel_with(refusal.before, refusal.statements), call);
        EXPECT_FALSE(derived.has(knob)) << refusal.statements;
        EXPECT_THAT(derived.notes(), HasSubstr(refusal.note));
    }
}

TEST(Blocks, ThoseThatWaitForEachOtherOrSeeTheirRealPlaceStayThere) {
    expect_left_out("blocks.order",
                    {{"", "while (((volatile float*)out)[blockIdx.x] == 0) {}", "wait in a loop"},
                     {"", "while (out[blockIdx.x] == 0) __threadfence();", "wait in a loop"},
                     {"", "out[::blockIdx.x] = 0;", "reads %ctaid.x"}});
    expect_left_out("blocks.count",
                    {{"", "if (i >= n) return; __syncthreads();", "may not all reach a barrier"}});
}

TEST(Blocks, RunAtOnceOnlyWithSharedMemoryOfTheirOwn) {
    expect_left_out(
        "blocks.how",
        {{"__device__ float* room() { __shared__ float s[96]; return s; }",
          "room()[t] = t; __syncthreads(); out[t] = room()[95 - t];", "declared outside the kernel's body"},
         {"", "static int calls; __syncthreads(); if (sizeof(n) == 8) calls++;", "a static variable"},
         {"", "if (blockIdx.x > n) return; __syncthreads();", "return before it first waits"},
         {"", "again: __syncthreads(); if (n-- > 400) goto again;", "a goto"}});
    expect_left_out(
        "blocks.how",
        {{"", "if (n < 0) return; tile[t] = __shfl_xor_sync(0xffff, in[t], 1);", "do not fill one"},
         {"", "if (n < 0) return; tile[t] += threadIdx.z;", "reads threadIdx.z"},
         {"",
          "__shared__ int base; base = n; __syncthreads(); decltype(base) own = base; tile[t] += own += t;",
          "decltype may be applied to a shared variable"},
         {"__device__ void meet() { __syncthreads(); }", "meet();", "a barrier other than"}},
        "launch = { grid = [4], block = [16] }\n"
        "args = { in = { shape = [96], fill = 1 }, out = { shape = [96] }, n = 5 }");
}

TEST(Padding, OnlyArraysThatAreUsedElementByElement) {
    if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    const Derived derived(R"(
typedef float Row[32];
__constant__ float curve[64], taps[8];
__device__ float next(const float& one) { return (&one)[1]; }
__device__ float& same(float& one) { return one; }
__global__ void k(float* in, float* out, int n) {
    __shared__ float fine[4][32], sized[4][32], pointed[4][32], rowed[4][32], widened[4][32], bound[4][32];
    __shared__ float passed[4][32], returned[4][32], chosen[4][32], stepped[4][32];
    __shared__ float2 pairs[4][32];
    __shared__ Row named[4];
    extern __shared__ float one[], other[];
    const int x = threadIdx.x % 32, y = threadIdx.x / 32;
    fine[y][x] = in[x] + sizeof(sized);
    atomicAdd(&fine[y][x], 1.f);
    pairs[y][x] = make_float2(fine[y][x]++, 1);
    pairs[y][x].y += sized[y][x] + *(&pointed[y][0] + x) + *(rowed[y] + x) + named[y][x] + one[x] + other[y];
    const float& first = bound[y][0];
    out[x] = reinterpret_cast<float2&>(widened[y][0]).y + (&first)[x] + next(passed[y][0]) +
             (&same(returned[y][0]))[x] + (&(n ? chosen[y][0] : chosen[0][0]))[x] + (&++stepped[y][0])[x];
    __syncthreads();
    for (int k = 0; k < n; k++) out[32 + x] += pairs[x % 4][y].y * taps[k] + curve[x + k];
})",
                          std::string(plain_call) + "[symbols]\ncurve = { fill = 1 }\ntaps = { fill = 1 }");
    std::vector<std::string> offered;
    for (const Knob& one : derived.generator.space().knobs())
        if (one.name.starts_with("pad.") || one.name.starts_with("table.")) offered.push_back(one.name);
    EXPECT_THAT(offered, ::testing::UnorderedElementsAre("pad.fine", "pad.pairs", "table.curve"))
        << derived.notes();
    EXPECT_THAT(derived.notes(), HasSubstr("padding 'sized': its size or type is used"));
    EXPECT_THAT(derived.notes(), HasSubstr("padding 'pointed': an address in it is used (k.cu:16)"));
    EXPECT_THAT(derived.notes(),
                HasSubstr("padding 'one': other code may use the same dynamic shared memory"));
    EXPECT_THAT(Derived::text(derived.variant({{"pad.fine", 1}})), HasSubstr("fine[4][33], sized[4][32]"));

    const Variant hinted = derived.variant({{"launch.carveout", "least"}});
    EXPECT_EQ(hinted.route.steps[0].carveout_percent, 0);
    EXPECT_THAT(Derived::text(hinted), Not(HasSubstr("k_thread")));
}

TEST(Padding, LeavesAnArrayThatIsCastAligned) {
    if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    const char* const body = R"(
    __shared__ float tile[3][32];
    const int t = threadIdx.x;
    row[t] = tile[t % 3][t] = in[blockIdx.x * 16 + t];
    __syncthreads();
    reinterpret_cast<float4*>(out)[t] = reinterpret_cast<float4*>(row)[t % 4];
    out[64 + t] = tile[t % 3][t];
})";
    const std::string head = "__global__ void k(float* in, float* out, int n) {";
    const std::string row = "__shared__ float row[17];\n";
    const char* const call =
        "launch = { grid = [4], block = [16] }\n"
        "args = { in = { shape = [96], fill = 1 }, out = { shape = [96] }, n = 5 }";
    const Derived inside(head + row + body, call);
    for (const Scope& values :
         {Scope{{"pad.tile", 1}}, Scope{{"blocks.count", 2}, {"blocks.how", "side_by_side"}}}) {
        const Variant variant = inside.variant(values);
        EXPECT_THAT(Derived::text(variant), HasSubstr("__align__(16) float row[17];"));
        EXPECT_THAT(Derived::text(variant), Not(HasSubstr("__align__(16) float tile")));
        EXPECT_THAT(Derived::compile(variant).ptx, HasSubstr(".shared .align 16"));
    }
    EXPECT_THAT(
        Derived(row + head + body, call).notes(),
        ::testing::AllOf(HasSubstr("padding 'tile': that could misalign 'row', whose address is used"),
                         HasSubstr("a shared copy for 'in': that could misalign 'row'")));
}

TEST(SharedCopy, IsLeftOutBesideAnOutsideArrayThatIsCast) {
    if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    const Derived derived(R"(__shared__ char bytes[512];
__global__ void k(const char* table, float* out) {
    float* row = reinterpret_cast<float*>(bytes);
    row[threadIdx.x] = table[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = row[31 - threadIdx.x];
})",
                          "launch = { grid = [1], block = [32] }\n"
                          "args = { table = { shape = [33], fill = 1 }, out = { shape = [32] } }");
    EXPECT_THAT(derived.notes(), HasSubstr("a shared copy for 'table': that could misalign 'bytes'"));
}

TEST(SharedCopy, IsMadeWithoutTheElementsAssignment) {
    const Derived derived(R"(struct Slot { const int id; int value; };
__global__ void k(const Slot* table, int* out) { out[threadIdx.x] = table[threadIdx.x].id; })",
                          "launch = { grid = [1], block = [32] }\n"
                          "args = { table = { shape = [33], fill = 1 }, out = { shape = [32] } }");
    EXPECT_THAT(Derived::compile(derived.variant({{"load.table", "shared"}})).ptx, HasSubstr("ld.shared"));
}

TEST(SharedCopy, OfATableIsLeftOutThereToo) {
    if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    const Derived derived(R"(__shared__ char bytes[512];
__constant__ char table[33] = {1};
__global__ void k(float* out) {
    float* row = reinterpret_cast<float*>(bytes);
    row[threadIdx.x] = table[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = row[31 - threadIdx.x];
})",
                          "launch = { grid = [1], block = [32] }\nargs = { out = { shape = [32] } }");
    EXPECT_TRUE(derived.has("table.table")) << derived.notes();
    EXPECT_THAT(derived.notes(), HasSubstr("that could misalign 'bytes'"));
}

TEST(Padding, WidensTheRowsOfADynamicArrayToo) {
    if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    const Derived derived(R"(__global__ void k(float* in, float* out, int n) {
    extern __shared__ float tile[][32];
    tile[0][threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x % 3][threadIdx.x / 3];
})",
                          "launch = { grid = [1], block = [96], shared_bytes = 384 }\n"
                          "args = { in = { shape = [96], fill = 1 }, out = { shape = [96] }, n = 5 }");
    const Variant variant = derived.variant({{"pad.tile", 1}});
    EXPECT_THAT(Derived::text(variant), HasSubstr("tile[][33];"));
    EXPECT_EQ(first_launch(variant.route).launch.shared_bytes.evaluate_int(derived.generator.tuned_scope()),
              396);
}

}  // namespace
}  // namespace warptune::testing
