// Each knob is left out, with its reason, for the kernels whose meaning it could change, as far as tokens
// show.
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Hazards : public ::testing::Test {
    HiddenLibclang hidden_;
};

struct Hazard {
    const char* before;     // the kernel
    const char* statement;  // in it, on line 5
    const char* note;       // empty for what only looks like a hazard
};

std::string kernel_with(const Hazard& hazard) {
    return fmt::format(R"({}
__global__ void k(float* in, float* out, int n) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    {}
    out[i] = in[i];
}})",
                       hazard.before, hazard.statement);
}

void expect_left_out(const std::vector<const char*>& params, std::initializer_list<Hazard> hazards) {
    for (const Hazard& hazard : hazards) {
        SCOPED_TRACE(hazard.statement);
        const Derived derived(kernel_with(hazard));
        for (const char* param : params)
            EXPECT_EQ(derived.has(param), !*hazard.note) << param << "\n" << derived.notes();
        EXPECT_THAT(derived.notes(), HasSubstr(hazard.note));
    }
}

TEST_F(Hazards, ThreadsThatCooperateStayWhereTheyAre) {
    expect_left_out({"block.x", "items.count"},
                    {{"#define WAIT __syncthreads()", "WAIT;", "its threads meet at a barrier"},
                     {"__device__ int pass(int v) { return __shfl_xor_sync(~0u, v, 1); }", "i = pass(i);",
                      "within a warp"},
                     {"", "__threadfence();", "fence"},
                     {"", "while (atomicAdd((int*)out + 500, 0) == 7) {}", "wait in a loop"},
                     {"", "if (sizeof(int) == 8) __syncthreads();", "uses __syncthreads (k.cu:5)"},
                     {"", "i -= i % warpSize;", "uses warpSize"},
                     {"", "atomicAdd_block(out + 500, 1);", "uses atomicAdd_block"},
                     {"", "((volatile float*)out)[i + 1] = 0;", "volatile"},
                     {"", "atomicAdd(out + 500, 1);", ""}});
}

TEST_F(Hazards, ThreadsThatCouldSeeTheirRealPlaceStayThere) {
    expect_left_out(
        {"block.x", "items.count"},
        {{"struct Id { __device__ int get() { return threadIdx.x; } };", "i = Id().get();",
          "outside the kernel's body (k.cu:1)"},
         {"", "i = ::threadIdx.x;", "::threadIdx names the real one"},
         {"", "i = [] { return threadIdx.x; }();", "a lambda without a default capture"},
         {"", "struct Id { __device__ int get() { return blockIdx.x; } }; i = Id().get();", "local class"},
         {"", R"(asm("mov.u32 %0, %%laneid;" : "=r"(i));)", "inline PTX"},
         {"", R"(if (i == 3) asm volatile("exit;");)", "inline PTX"},
         {"", "if (clock64() == 5) return;", "uses clock64"},
         {"#include <cuda/ptx>", "i = cuda::ptx::get_sreg_tid_x();",
          "code outside the kernel's body reads %tid.x"},
         {"", "i = [&] { return threadIdx.x; }();", ""},
         {"", R"(asm volatile("add.s32 %0, %0, 1;" : "+r"(i));)", ""}});
}

TEST_F(Hazards, ABufferThatMayChangeKeepsCoherentLoads) {
    expect_left_out(
        {"load.in", "layout.in", "args.restrict"},
        {{"", "if (n < 0) in[0] = 1;", "for 'in': the kernel may write it"},
         {"", "i += ((volatile float*)in)[0] < 0;", "for 'in': it is read with volatile or ordered loads"}});
    const Derived aliased(kernel_with({"", ""}), R"toml(
launch = { grid = [4], block = [96] }
args = { in = { shape = [512], fill = 1 }, out = { same_as = "in" }, n = 380 })toml");
    EXPECT_FALSE(aliased.has("load.in") || aliased.has("args.restrict"));
    EXPECT_THAT(aliased.notes(), HasSubstr("for 'in': it shares its memory with 'out'"));
}

TEST_F(Hazards, ABufferMayChangeWhileTheKernelWaits) {
    expect_left_out(
        {"load.in", "args.restrict"},
        {{"", "while (((volatile float*)out)[511] == 0) {} __threadfence();", "waits in a loop"}});
}

TEST_F(Hazards, APointerThatIsMoreThanIndexedStaysAPointer) {
    expect_left_out(
        {"load.in", "layout.in"},
        {{"", "in += 1;", "not only indexed (k.cu:5)"},
         {"", "i += ((const int*)in)[i] == 0;", "not only indexed"},
         {"", "i += sizeof(in) - 8;", "not only indexed"},
         {"", "i += ((const float*)&in[i])[1] < 0;", "address is taken"},
         {"", "i += (&(in[i]))[1] < 0;", "address is taken"},
         {"", "decltype(in[0]) first = in[0]; i += first < 0;", "decltype"},
         {"", "const float& here = in[i]; i += (&here)[1] < 0;", "could be kept or become a pointer"},
         {"__device__ float next(const float& v) { return (&v)[1]; }", "i += next(in[i]) < 0;",
          "become a pointer (k.cu:1)"},
         {"__device__ const float& less(const float& a, const float& b) { return a < b ? a : b; }",
          "const float& least = less(in[i], in[0]); i += least < 0;", "a reference may be bound"},
         {"__device__ float half(float& v) { return v / 2; }", "i += half(in[i]) < 0;",
          "does not compile with an accessor"},
         {"__device__ float next(const float& __restrict__ v) { return (&v)[1]; }", "i += next(in[i]) < 0;",
          "become a pointer"},
         {"#include <cuda/std/functional>", "auto kept = cuda::std::cref(in[i]); i += kept < 0;",
          "could be kept"},
         {"struct Kept { const unsigned int& v; };", "i += Kept{7}.v == in[i];", "could be kept"},
         {"__device__ auto times(const float& s) { return [&](float v) { return v * s; }; }",
          "i += times(in[i])(2) < 0;", "could be kept"},
         {"__device__ float w(float& x) { return x; } __device__ float w(const float& x) { return -x; }",
          "i += w(in[i]) < 0;", "an overload takes a reference"},
         {"", "const float& here = in[i]; i += here < 0;", ""},
         {"", "atomicAdd(&out[400 + (3 & int(in[i]))], 1);", ""}});
}

TEST_F(Hazards, AnElementWhoseMembersCanReachPastItIsNeverCopied) {
    for (const auto& [reach, is_safe] :
         {std::pair{"(this + 1)->value", false}, {"(&value)[1]", false}, {"this->value", true}}) {
        const Derived derived(
            fmt::format(R"(struct Cell {{ float value; __device__ float next() const {{ return {}; }} }};
__global__ void k(const Cell* in, float* out, int n) {{
    const Cell& cell = in[threadIdx.x];
    out[threadIdx.x] = n ? cell.next() : cell.value;
}})",
                        reach));
        EXPECT_EQ(derived.has("load.in"), is_safe) << reach << derived.notes();
    }
}

TEST_F(Hazards, APointerThatStaysOneStillGetsRestrict) {
    const Derived derived(kernel_with({"", "in += 1;"}));
    EXPECT_THAT(Derived::compile(derived.variant({{"args.restrict", true}})).ptx, HasSubstr("ld.global.nc"));
}

TEST_F(Hazards, OnlyLoopsThatCanTakeAPragmaGetOne) {
    const Derived derived(R"(#define TWICE(statement) statement statement
#define UNROLL _Pragma("unroll")
__global__ void k(float* in, float* out, int n) {
    float sum = 0;
    UNROLL for (int j = 0; j < 3; j++) sum += in[j];
    TWICE(for (int j = 0; j < n; j++) sum += in[j];)
    if (n > 5) for (int j = 0; j < n; j++) sum *= in[j]; else do sum += in[n]; while (++n < 9);
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
})");
    EXPECT_THAT(derived.notes(), HasSubstr("k.cu:5: it has a pragma already"));
    EXPECT_THAT(derived.notes(), HasSubstr("k.cu:6: it is inside a macro or a call"));
    EXPECT_FALSE(derived.has("unroll.line7_3"));
    const Variant variant = derived.variant({{"unroll.line7", 4}, {"unroll.line7_2", 1}});
    EXPECT_THAT(Derived::text(variant),
                ::testing::ContainsRegex("#pragma unroll 4\n +for.*#pragma unroll 1\n +do"));
    EXPECT_THAT(Derived::compile(variant).ptx, HasSubstr("nounroll"));
}

TEST_F(Hazards, AScalarThatCannotBeAssignedIsNotFixed) {
    const Derived derived(
        R"(struct Count { const int value; };
__global__ void k(float* out, Count n) { out[threadIdx.x] = n.value; })",
        "launch = { grid = [1], block = [96] }\nargs = { out = { shape = [96] }, n = { value = 3 } }");
    EXPECT_FALSE(derived.has("args.constants"));
    EXPECT_THAT(derived.notes(), HasSubstr("scalars as constants: one of its scalars cannot be assigned to"));
    EXPECT_TRUE(derived.has("block.x"));
}

TEST_F(Hazards, BitIdenticalVariantsFixNoFloats) {
    const Derived derived(
        "__global__ void k(float* in, float* out, float n) { out[threadIdx.x] = in[threadIdx.x] / n; }",
        plain_call, {.bit_identical = true});
    EXPECT_FALSE(derived.has("args.constants"));
    EXPECT_THAT(derived.notes(), HasSubstr("floats as constants: they can change rounding"));
}

TEST_F(Hazards, EachValueOfAUsersParamIsJudgedByItsOwnCode) {
    const Derived derived(
        kernel_with(
            {"", "\n#if MODE == 1\n__syncthreads();\n#elif MODE == 2\nif (n < 0) in[0] = 1;\n#endif"}),
        fmt::format("params = {{ MODE = [0, 1, 2] }}{}", plain_call));
    const auto code = [&](int mode) {
        return Derived::text(derived.variant({{"MODE", mode}, {"items.count", 4}, {"load.in", "cs"}}));
    };
    EXPECT_THAT(code(0), ::testing::AllOf(HasSubstr("item < 4"), HasSubstr("warptune::cs")));
    EXPECT_THAT(code(1), ::testing::AllOf(Not(HasSubstr("item < 4")), HasSubstr("warptune::cs")));
    EXPECT_THAT(code(2), ::testing::AllOf(HasSubstr("item < 4"), Not(HasSubstr("warptune::cs"))));
}

TEST_F(Hazards, AScalarThatAParamSetsIsNotFixedAtTheOriginalsValue) {
    const Derived derived(kernel_with({"", ""}), R"toml(
params = { COUNT = [380, 381] }
launch = { grid = [4], block = [96] }
args = { in = { shape = [512], fill = 1 }, out = { shape = [512] }, n = "COUNT" })toml");
    EXPECT_THAT(Derived::text(derived.variant({{"args.constants", "integers"}})), HasSubstr("380"));
    EXPECT_THAT(Derived::text(derived.variant({{"COUNT", 381}, {"args.constants", "integers"}})),
                Not(HasSubstr("380")));
}

}  // namespace
}  // namespace warptune::testing
