// A rewritten kernel is ruled out from its PTX alone, where the compiler has made it wrong for some call.
#include <gmock/gmock.h>

#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;

Derived trap(const std::string& name, const GeneratorOptions& options = {}) {
    const std::string problem = read_bytes(project_file("tests/cases/traps/" + name + ".toml"));
    return Derived(read_bytes(project_file("tests/cases/traps/" + name + ".cu")),
                   problem.substr(problem.find("kernel")), options);
}

TEST(Breach, NoVariantThatPassesReadsAWrittenBufferThroughTheReadOnlyCache) {
    const Derived derived = trap("rounds");
    for (const int factor : {0, 2, 4}) {
        const Variant variant = derived.variant(
            {{"args.restrict", true}, {"args.constants", "integers"}, {"unroll.line6", factor}});
        // A load through a pointer that is chosen between the two.
        const std::string ptx = Derived::compile(variant).ptx;
        const bool is_miscompiled =
            ptx.find("selp.b64") != std::string::npos && ptx.find("ld.global.nc") != std::string::npos;
        EXPECT_EQ(
            derived.breach(variant).find("reads 'out' through the read-only cache") != std::string::npos,
            is_miscompiled)
            << ptx;
    }
    EXPECT_EQ(derived.breach(derived.variant({{"load.seed", "ldg"}, {"items.count", 2}})), "");
}

// Whatever this compiler does, another kernel's code can stand for a miscompiled one.
TEST(Breach, ANewStoreOrANewLoadThroughTheReadOnlyCacheIsOne) {
    const auto kernel = [](std::string_view statement) {
        return fmt::format("__global__ void k(float* in, float* out, int n) {{ {} }}", statement);
    };
    const Derived derived(kernel("out[n] = in[n];"));
    const auto breach_of = [&](std::string_view statement) {
        Variant variant = derived.variant({{"launch.bounds", "block"}});
        const Scratch scratch;
        variant.source.unit =
            extract(SourceFiles(scratch.write("k.cu", kernel(statement)), {}), {.roots = {"k"}});
        return derived.breach(variant);
    };
    EXPECT_EQ(breach_of("out[n] = __ldg(in + n);"), "");
    EXPECT_THAT(breach_of("out[n] = __ldg(out + n) + 1;"),
                HasSubstr("reads 'out' through the read-only cache"));
    EXPECT_THAT(breach_of("in[0] = out[n] = 1;"), HasSubstr("may write 'in'"));

    const auto breach_of_further = [&](std::string_view statement) {
        Variant variant = derived.variant({{"launch.bounds", "block"}});
        const std::string code =
            kernel("out[n] = in[n];") +
            fmt::format("\n__global__ void after(float* in, float* out, int n) {{ {} }}", statement);
        variant.source.further_kernels = {"after"};
        variant.source.unit =
            extract(SourceFiles::of_text("k.cu", code), {.roots = {"k"}, .further_kernels = {"after"}});
        Step after = variant.route.steps.front();
        after.entry.name = "after";
        variant.route.steps.push_back(after);
        return derived.breach(variant);
    };
    EXPECT_EQ(breach_of_further("out[0] = __ldg(in + n);"), "");
    EXPECT_THAT(breach_of_further("in[0] = 1;"), HasSubstr("may write 'in'"));
}

TEST(Breach, ItemsThatSplitAFusedProductAreRuledOutWhereTheyMustRoundAlike) {
    // With no --bit-identical too, since its floats end as integers.
    for (const bool bit_identical : {true, false}) {
        const Derived derived = trap("level", {.bit_identical = bit_identical});
        EXPECT_THAT(derived.breach(derived.variant({{"items.count", 8}})),
                    HasSubstr("may round differently"));
        EXPECT_EQ(derived.breach(derived.variant({{"block.x", 256}, {"load.in", "cs"}})), "");
    }
}

TEST(Breach, AProductThatIsLeftToTheAssemblerMayNotGainAConstantFactor) {
    const Derived derived(R"(__global__ void k(float* in, float* out, int n) {
    const float square = in[0] * n * n;
    for (int j = 0; j < 2; j++) {
        const int i = (blockIdx.x * 2 + j) * blockDim.x + threadIdx.x;
        if (i >= n) break;
        out[i] = in[i] + square;
    }
})",
                          plain_call, {.bit_identical = true});
    EXPECT_THAT(derived.breach(derived.variant({{"args.constants", "integers"}})),
                HasSubstr("and a constant"));
}

TEST(Breach, FloatsMayRoundDifferentlyUnlessTheyAreToBeBitIdentical) {
    const auto breach_of = [](std::string_view sum, bool bit_identical) {
        const Derived derived(
            fmt::format("__global__ void k(float* in, float* out, int n) {{\n"
                        "int i = blockIdx.x * blockDim.x + threadIdx.x;\nif (i < n) out[i] = {};\n}}",
                        sum),
            plain_call, {.bit_identical = bit_identical});
        return derived.breach(derived.variant({{"items.count", 4}, {"args.constants", "integers"}}));
    };
    EXPECT_THAT(breach_of("in[i] + 0.1f * n", true), HasSubstr("may round differently"));
    EXPECT_EQ(breach_of("in[i] + 0.1f * n", false), "");
    EXPECT_EQ(breach_of("in[i] * 0.3f + in[i + 1] * 0.7f", true), "");
}

}  // namespace
}  // namespace warptune::testing
