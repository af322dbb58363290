// Which atomics, divisions and doubles get another form, and which must not.
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Arithmetic : public ::testing::Test {
protected:
    void SetUp() override {
        if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    }

    static std::vector<Value> values_of(const Derived& derived, const std::string& name) {
        const std::vector<Knob>& knobs = derived.generator.space().knobs();
        const auto found = std::ranges::find(knobs, name, &Knob::name);
        return found == knobs.end() ? std::vector<Value>{} : found->values;
    }
};

TEST_F(Arithmetic, AtomicsGetACopyOnlyIfNothingElseSeesTheBuffer) {
    const Derived derived(R"(__device__ void bump(int* to) { atomicSub(to, 1); }
__global__ void k(int* alone, int* read, int* mixed, int* slots, float* sum, int* out) {
    atomicAdd(&alone[threadIdx.x % 4], 2);
    bump(alone + 5);
    atomicAdd(read, read[1]);
    atomicAdd(mixed, 1);
    atomicMax(mixed, 7);
    out[atomicAdd(slots, 1)] = 1;
    atomicAdd(sum, 0.1f);
})",
                          R"toml(
launch = { grid = [1], block = [64] }
[args]
alone = { shape = [8], fill = 0 }
read = { shape = [8], fill = 0 }
mixed = { shape = [8], fill = 0 }
slots = { shape = [1], fill = 0 }
sum = { shape = [1], fill = 0 }
out = { shape = [64] }
)toml",
                          {.bit_identical = true});
    EXPECT_THAT(values_of(derived, "atomics.alone"),
                ElementsAre("plain", "warp", "shared", "shared_by_lane"));
    for (const char* knob : {"atomics.read", "atomics.mixed", "atomics.slots"})
        EXPECT_THAT(values_of(derived, knob), ElementsAre("plain", "warp")) << knob;
    EXPECT_FALSE(derived.has("atomics.sum"));
    const Variant variant = derived.variant({{"atomics.alone", "shared"}});
    EXPECT_THAT(Derived::compile(variant).ptx, HasSubstr("atom.shared.add"));
    EXPECT_FALSE(variant.reorders_sums);
}

TEST_F(Arithmetic, AtomicsPastTheLimitAreNamed) {
    std::string parameters, body, rest = "launch = { grid = [1], block = [64] }\n[args]\n";
    for (const char name : std::string_view("abcdefg")) {
        parameters += fmt::format("{}int* {}", parameters.empty() ? "" : ", ", name);
        body += fmt::format("atomicAdd({}, 1);\n", name);
        rest += fmt::format("{} = {{ shape = [1], fill = 0 }}\n", name);
    }
    const Derived derived(fmt::format("__global__ void k({}) {{\n{}}}", parameters, body), rest);
    EXPECT_TRUE(derived.has("atomics.f"));
    EXPECT_FALSE(derived.has("atomics.g"));
    EXPECT_THAT(derived.notes(), HasSubstr("atomics on 'g': only 6 buffers or lines"));
}

// Threads that have returned would meet the others at the wrong barrier.
TEST_F(Arithmetic, AtomicsGetNoCopyBesideTheKernelsOwnBarriers) {
    const Derived derived(R"(__global__ void k(float* in, float* out, int n) {
    if (threadIdx.x >= n) return;
    __syncthreads();
    atomicAdd(out, in[threadIdx.x]);
})");
    EXPECT_THAT(values_of(derived, "atomics.out"), ElementsAre("plain", "warp"));
    EXPECT_TRUE(derived.variant({{"atomics.out", "warp"}}).reorders_sums);
}

TEST_F(Arithmetic, OnlyADivisorThatTheLauncherKnowsGetsAMultiplier) {
    const Derived derived(R"(__device__ int wrap(int value, int size) { return value % size; }
__global__ void k(float* in, float* out, int n, int m, int zero) {
    const int i = threadIdx.x, twice = 2 * n;
    int local = n;
    if (i > 3) { m++; local++; }
    out[i] = i / twice + i / m + i / local + wrap(i, n) + wrap(n, i + 1) + (zero ? i / zero : 0) + in[i] / n;
})",
                          std::string(plain_call) + "m = 3\nzero = 0\n");
    const Variant variant = derived.variant({{"divide.multiply", true}});
    Derived::compile(variant);
    EXPECT_THAT(Derived::text(variant),
                AllOf(HasSubstr("i / warptune::divisor<int>(twice, multiplier1) + i / m + i / local + "),
                      HasSubstr("value % warptune::divisor<int>(size, multiplier2)"),
                      HasSubstr("wrap(n, i + 1) + (zero ? i / zero : 0) + in[i] / n;")));
    EXPECT_FALSE(variant.fixes_scalars);
}

TEST_F(Arithmetic, AccidentalDoublesAreNamedAndBecomeFloatsOnlyOnRequest) {
    constexpr std::string_view source = R"(#include <cmath>
__global__ void k(float* in, float* out, int n) {
    const float v = in[threadIdx.x];
    float sum = exp(-0.5 * pow(v - 1, 2.0) / n) + fmax(v, 0.0) * M_PI;
    sum *= 0.1;
    const double meant = v * 0.3;
    out[0] = meant * 0.7;
    out[1] = (double)v * 0.9;
    out[2] = v * 1e-300 * 1e300;
    out[(int)(n * 0.01)] = sum;
})";
    const Derived unasked(source);
    EXPECT_FALSE(unasked.has("math.float"));
    EXPECT_THAT(unasked.notes(),
                ::testing::ContainsRegex("the doubles at [^ ]*k.cu:4, [^ ]*k.cu:5: .*--float-math"));

    const Derived asked(source, "float_math = true\n" + std::string(plain_call));
    const Variant variant = asked.variant({{"math.float", true}});
    EXPECT_TRUE(variant.narrows_doubles);
    EXPECT_THAT(Derived::compile(variant).ptx, Not(HasSubstr("div.rn.f64")));
    EXPECT_THAT(Derived::text(variant),
                AllOf(HasSubstr("expf(-0.5f * warptune::whole_power<2>(v - 1) / n) + fmaxf(v, 0.0f)"),
                      HasSubstr("sum *= 0.1f;"), HasSubstr("v * 0.3;"), HasSubstr("meant * 0.7;"),
                      HasSubstr("v * 0.9;"), HasSubstr("1e-300 * 1e300;"), HasSubstr("(n * 0.01)")));
}

TEST_F(Arithmetic, AFieldWithinAPackedStructIsDividedAsWritten) {
    const Derived derived(R"(struct Point { int x, y; };
struct __attribute__((packed)) Tagged { char tag; Point at; };
__global__ void k(float* in, float* out, int n) {
    ((Tagged*)out)[threadIdx.x].at.x /= n;
    in[threadIdx.x / n] = 1;
})");
    EXPECT_THAT(Derived::text(derived.variant({{"divide.multiply", true}})),
                AllOf(HasSubstr("at.x /= n;"), HasSubstr("threadIdx.x / warptune::divisor")));
}

TEST_F(Arithmetic, DoublesStayWhereTheFloatFunctionDoesMoreThanRound) {
    const Derived derived(R"(#include <algorithm>
__global__ void k(float* in, float* out, int n) {
    const float v = in[threadIdx.x];
    out[0] = pow(v, 5.0);
    out[1] = sin(v * 6.0);
    out[2] = std::max(v * 0.5, 0.0);
    out[3] = exp(pow(v, 2.0));
})",
                          "float_math = true\noptions = ['-use_fast_math', '--expt-relaxed-constexpr']\n" +
                              std::string(plain_call));
    EXPECT_THAT(Derived::text(derived.variant({{"math.float", true}})),
                AllOf(HasSubstr("pow(v, 5.0);"), HasSubstr("sin(v * 6.0);"), HasSubstr("max(v * 0.5, 0.0);"),
                      HasSubstr("expf(warptune::whole_power<2>(v));")));
}

}  // namespace
}  // namespace warptune::testing
