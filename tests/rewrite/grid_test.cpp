// The grid-stride loops that get another grid, and those that must keep their own.
#include "core/checks.hpp"
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view strided_call = R"toml(
launch = { grid = [2], block = [32] }
[args]
in = { shape = [4096], fill = "uniform(0, 1)" }
out = { shape = [4096], fill = 0 }
n = 1000
threads = 64
)toml";

class Grid : public ::testing::Test {
protected:
    void SetUp() override {
        if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    }

    static Derived derive(const std::string& body) {
        const std::string library =
            body.find("cuda::ptx") == std::string::npos ? "" : "#include <cuda/ptx>\n";
        return Derived(library + R"(#define ME (blockIdx.x * blockDim.x + threadIdx.x)
#define EACH for (int i = ME; i < n; i += gridDim.x * blockDim.x)
__device__ float next(const float* __restrict__& p) { return *p++; }
struct Counts { Counts() = default; __device__ Counts(int& count) { count++; } };
template <class T> struct Heir : Counts { T value; };
__global__ void k(const float* in, float* out, int n, int threads) {)" +
                           body + "}",
                       strided_call);
    }
};

// On the written grid, none of these races. On another, each gives other output.
TEST_F(Grid, StaysWhereSomethingDependsOnIt) {
    const std::vector<std::pair<std::string, std::string>> refused{
        {"EACH out[i % threads] += in[i];", "the same element of 'out'"},
        {"EACH out[i + threads] = out[i] + in[i];", "the same element of 'out'"},
        {"EACH out[i % threads * 2 + i / threads / 2] = in[i];", "the same element of 'out'"},
        {"EACH { int t = i % 64; float* p = out + t; t = i; p[0] = in[t]; }", "the same element of 'out'"},
        {"EACH if (in[i] > 0.5f) out[i % 64] = 1; else out[i % 64] = 2;", "the same element of 'out'"},
        {"const int me = ME; for (int i = me; i < min(n, me + 100); i += gridDim.x * blockDim.x) out[i] = 1;",
         "bound may differ"},
        {"struct B { __device__ int at() { return blockIdx.x; } }; EACH out[i] = B().at();",
         "more than prepare"},
        {"const int me = ME; EACH out[i] = in[me];", "the thread's place"},
        {"float last; EACH { if (i < threads) last = 0; out[i] = last; last = in[i]; }",
         "'last' may carry a value"},
        {"struct C { mutable int v; }; const C c{0}; EACH out[i] = c.v++;", "'c' may carry a value"},
        {"union { int last = 0; float f; }; EACH { if (in[i] > 0) last = i; out[i] = last; }",
         "anonymous union"},
        {"struct { union { int last; }; } s{}; EACH { if (in[i] > 0) s.last = i; out[i] = s.last; }",
         "'s' may carry a value"},
        {"const float* p = in; EACH out[i] = next(p);", "'p' may carry a value"},
        {"int c = 0; EACH { Heir<int> heir{c}; out[i] = c; }", "'c' may carry a value"},
        {"EACH out[i] = cuda::ptx::get_sreg_nctaid_x();", "reads %nctaid"},
        {"int i = 0; float* p = out + i + threadIdx.x; for (i = ME; i < n; i += gridDim.x * blockDim.x) *p "
         "+= in[i];",
         "the same element of 'out'"},
        {"EACH { if (in[i] < 0) break; out[i] = 1; }", "leave its loop early"},
        {"float sum = 1; EACH sum += in[i]; atomicAdd(out, sum);", "after the loop"},
        {"atomicAdd(out + n, 1.f); EACH out[i] = in[i];", "more than prepare"},
        {"for (int i = ME; i < n; i += 2 * gridDim.x * blockDim.x) out[i] = in[i];", "in steps of the grid"}};
    for (const auto& [body, why] : refused) {
        const Derived derived = derive(body);
        EXPECT_FALSE(derived.has("grid.blocks")) << body;
        EXPECT_THAT(derived.notes(), HasSubstr(why)) << body;
    }
}

TEST_F(Grid, OfOnePassCoversTheBoundAndLeavesNoLoop) {
    const Derived derived = derive("EACH out[i] = in[i];");
    const Variant variant = derived.variant({{"grid.blocks", "one_pass"}});
    const Expression& blocks = first_launch(variant.route).launch.grid[0];
    for (const auto& [n, wanted] : {std::pair(0, 1), {32, 1}, {33, 2}, {1000, 32}})
        EXPECT_EQ(blocks.evaluate_int({{"n", n}, {"blockDim.x", 32}}), wanted);
    EXPECT_THAT(Derived::compile(variant).ptx, ::testing::Not(HasSubstr("%nctaid")));

    // The counter would pass 2^31 on its last step.
    Scope call = launcher_scope(derived.generator.call(), {});
    EXPECT_TRUE(serves(variant.route, derived.generator.call(), call));
    call["n"] = 2147483600;
    EXPECT_FALSE(serves(variant.route, derived.generator.call(), call));
}

TEST_F(Grid, ThatMustStayIsStillKnownToGiveOneTurn) {
    const Derived derived =
        derive("for (int i = ME; i < threads; i += gridDim.x * blockDim.x) out[(int)in[i]] = gridDim.x;");
    const Route route = derived.variant({{"grid.blocks", "one_pass"}}).route;
    EXPECT_EQ(first_launch(route).launch.grid[0].text(), "gridDim.x");
    Scope call = launcher_scope(derived.generator.call(), {});
    EXPECT_TRUE(serves(route, derived.generator.call(), call));
    call["threads"] = 65;
    EXPECT_FALSE(serves(route, derived.generator.call(), call));
}

// Term by term, a float's sum stops growing at 2^24.
TEST_F(Grid, KeepsEachThreadsSumOfFloats) {
    const Derived derived = derive("float sum = 0; EACH sum += in[i]; atomicAdd(out, sum);");
    EXPECT_FALSE(derived.has("grid.blocks")) << "only one_pass would differ at this size";
    EXPECT_THAT(derived.notes(), HasSubstr("too short"));
}

}  // namespace
}  // namespace warptune::testing
