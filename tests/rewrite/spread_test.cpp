// The loops that must not be spread over threads, and what a variant that spreads them says and assumes.
#include "core/arguments.hpp"
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

class Spread : public ::testing::Test {
protected:
    void SetUp() override {
        if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    }

    static std::string kernel_of(const std::string& statements) {
        return "struct Loads { float value; __device__ Loads(const float* from) : value(*from) {} };"
               "struct Defaults { const float* from; float value = *from; };"
               "__device__ const float& larger(const float& a, const float& b) { return a > b ? a : b; }"
               "__device__ void put(float* to) { *to = 1; }\n"
               "__global__ void k(float* in, float* out, int n) { const int i = blockIdx.x * blockDim.x + "
               "threadIdx.x;\n" +
               statements + "}";
    }

    static bool has_check(const Variant& variant, Check::Kind kind) {
        return std::ranges::count(variant.route.checks, kind, &Check::kind) > 0;
    }
};

TEST_F(Spread, RefusesLoopsWhoseIterationsNeedEachOther) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"for (int c = 0; c < n; c++) { if (in[c] < 0) break; x += in[c]; }", "it may end early"},
        {"for (int c = 0; c < n; c++) { if (in[c] < 0) return; x += in[c]; }", "it may end early"},
        {"for (int c = 0; c < n; c++) c += in[c];", "it does not count"},
        {"for (int c = 0; c < m; c++) m -= 1;", "its bound may change"},
        {"for (int c = 0; c < int(out[0]); c++) out[c] = 1;", "its bound may change"},
        {"for (m = 0; m < n; m++) x += in[m];", "its counter is read after it"},
        {"for (int c = 0; c < n; c++) x = x * 0.5f + in[c];", "'x'"},
        {"for (int c = 0; c < n; c++) x = in[c] - x;", "'x'"},
        {"for (int c = 0; c < n; c++) { x += in[c]; x *= in[c]; }", "'x'"},
        {"for (int c = 0; c < n; c++) { x += in[c]; out[c] = x; }", "'x'"},
        {"for (int c = 0; c < n; c++) out[c] = x += in[c];", "'x'"},
        {"for (int c = 0; c < n; c++) x = in[c];", "'x'"},
        {"for (int c = 0; c < n; c++) { out[c] = x; tex1Dfetch(&x, n, c); }", "'x'"},
        {R"(for (int c = 0; c < n; c++) { out[c] = x; __nv_tex_surf_handler("__itex1Dfetch", &x, 1ull, c); })",
         "'x'"},
        {"for (int c = 0; c < n; c++) if (x < 5) x += in[c];", "'x'"},
        {"for (int c = 0; c < n; c++) m += in[c];", "'m'"},
        {"for (int c = 0; c < n; c++) if (in[c] < m) m = in[c];", "'m'"},
        {"for (int c = 0; c < n; c++) if (in[c] <= x) { x = in[c]; m = c; }", "'x'"},
        {"for (int c = 0; c < n; c++) if (in[c] < x) { x = in[c]; m = in[c + n]; }", "'x'"},
        {"for (int c = 0; c < n; c++) if (in[c] < x) x = in[c + 1];", "'x'"},
        {"for (int c = 0; c < n; c++) { x = x > in[c] ? x : in[c]; out[c] = 1; }", "it stores"},
        {"float* p = &x; for (int c = 0; c < n; c++) x += *p;", "'x'"},
        {"float a[4] = {}; for (int c = 0; c < n; c++) a[int(in[i])] += c; x = a[m];", "'a[int(in[i])]'"},
        {"float a[4] = {}; int k; for (int c = 0; c < n; c++) { k = i; a[k] += c; } x = a[m];", "'a[k]'"},
        {"__int128 w = 1; for (int c = 0; c < n; c++) w *= c; m = w >> 64;", "'w'"},
        {"for (int c = 1; c < n; c++) out[c] += out[c - 1];", "an iteration touches an earlier one's"},
        {"for (int c = 0; c < n; c++) out[int(in[c])] = c;", "two iterations may meet"},
        {"for (int c = 0; c < n; c++) out[c / 2] += c;", "two iterations may meet"},
        {"for (int c = 0; c < n; c++) out[(unsigned char)c] = c;", "two iterations may meet"},
        {"for (int c = 0; c < n; c++) out[i] += out[c];", "two iterations may meet"},
        {"for (int c = 0; c < n; c++) put(out + c);", "two iterations may meet"},
        {"for (int c = 0; c < n; c++) out[i] = in[c];", "'out[i]'"},
        {"for (int c = 0; c < n; c++) x += atomicAdd(out, 1.0f);", "the order of"},
        {"for (int c = 0; c < n; c++) atomicExch(out, in[c]);", "the order of"},
        {"float& r{x}; for (int c = 0; c < n; c++) x += r;", "'x'"},
        {"const float& r = x; for (int c = 0; c < n; c++) x += r;", "'x'"},
        {"const float& r = larger(x, in[0]); for (int c = 0; c < n; c++) x += r;", "'x'"},
        {"for (int c = 1; c < n; c++) { Loads w[1] = {out + c - 1}; out[c] = w[0].value; }", "what "},
        {"for (int c = 1; c < n; c++) { Defaults d{out + c - 1}; out[c] = d.value; }", "what "},
        {"for (int c = 0; c < n; c++) printf(\"%d\", c);", "what "},
    };
    std::string statements = "\n";
    for (const auto& [loop, why] : cases)
        statements += fmt::format("{{ float x = in[i]; int m = n; {} out[i] += x + m; }}\n", loop);
    const Derived derived("#include <cstdio>\n" + kernel_of(statements),
                          "options = [\"--device-int128\"]" + std::string(plain_call));
    EXPECT_FALSE(derived.has("spread.loops"));
    for (std::size_t k = 0; k < cases.size(); k++)
        EXPECT_THAT(derived.notes(), ::testing::HasSubstr(fmt::format("k.cu:{}: {}", k + 5, cases[k].second)))
            << cases[k].first;
}

TEST_F(Spread, RefusesALoopThatCarriesAValueInAVariableTemplate) {
    const Derived derived(
        "template <class T> __device__ T carried;" +
            kernel_of("for (int c = 0; c < n; c++) { out[c] = carried<float>; carried<float> = in[c]; }"),
        std::string(plain_call) + "\n[symbols]\n'carried<float>' = 0\n");
    EXPECT_FALSE(derived.has("spread.loops"));
    EXPECT_THAT(derived.notes(), ::testing::HasSubstr("carried"));
}

TEST_F(Spread, KeepsALoopWhoseListsAndConstReferencesOnlyRead) {
    const Derived derived("__device__ int twice(const int& of) { return 2 * of; }" + kernel_of(R"(
        const int end{twice(n)};
        for (int c = 0; c < n; c++) {
            const float2 pair = {in[c]};
            const int both[2][2] = {c, end};
            out[c] = pair.x + twice(c) + both[0][1];
        })"));
    EXPECT_TRUE(derived.has("spread.loops")) << derived.notes();
}

TEST_F(Spread, KeepsNoFieldOfAnAnonymousStructInARegister) {
    const auto offers = [](const char* fields) {
        return Derived(fmt::format("struct Pair {{ {} }};", fields) + kernel_of(R"(
            Pair* pair = (Pair*)out + i;
            for (int c = 0; c < n; c++) pair->high += in[c] + ((float*)pair)[1];)"))
            .has("spread.registers");
    };
    EXPECT_TRUE(offers("float high, low;"));
    EXPECT_FALSE(offers("float low; struct { float high; };"));
}

TEST_F(Spread, PlacesACursorByAStartThatWasAFloat) {
    const Derived derived(kernel_of(R"(
        const float start = in[i];
        float* to = out + i * n;
        for (int c = start; c < n; c++) { *to = out[i * n + c + 64]; to++; })"));
    EXPECT_THAT(Derived::text(derived.variant({{"spread.loops", "outer"}})),
                ::testing::HasSubstr("unsigned(static_cast<int>(start))"));
}

TEST_F(Spread, RefusesAnEffectOutsideTheLoopsThatEveryThreadNeeds) {
    const Derived derived(kernel_of(
        "float x = atomicAdd(out, 1.0f);\nfor (int c = 0; c < n; c++) x += in[c];\nout[i + 1] = x;"));
    EXPECT_FALSE(derived.has("spread.loops"));
    EXPECT_THAT(derived.notes(),
                ::testing::HasSubstr("k.cu:3 can neither be repeated by several threads nor left to one"));
}

TEST_F(Spread, KeepsATeamThatReadsAFlagWithinAWarp) {
    const Derived derived(
        kernel_of("if (out[i / 8] >= 0) return;\nint x = 0; for (int c = 0; c < n; c++) x += in[c] != i;\n"
                  "if (x == 0) out[i / 8] = i;"));
    EXPECT_TRUE(derived.has("spread.loops"));
    EXPECT_FALSE(derived.has("spread.along"));
    EXPECT_THAT(derived.notes(), ::testing::HasSubstr("k.cu:3 may read a flag that other threads set"));
}

TEST_F(Spread, SaysThatItReordersASumAndRunsOneOfThreadsThatAreAlike) {
    const std::string source =
        kernel_of("float* __restrict__ to = out; for (int c = 0; c < n; c++) to[i] += in[c];");
    std::string call(plain_call);
    call.replace(call.find("[96]"), 4, "[96, 4]");
    const Derived derived(source, call);
    const Variant spread = derived.variant({{"spread.loops", "outer"}});
    EXPECT_TRUE(spread.reorders_sums);
    EXPECT_TRUE(has_check(spread, Check::Kind::apart));
    EXPECT_EQ(evaluate(first_launch(spread.route).launch, launcher_scope(derived.generator.call(), {})).grid,
              (std::array<unsigned, 3>{4 * 96 / 8, 1, 1}));
    EXPECT_THAT(Derived::text(spread), ::testing::HasSubstr("float* to = out;"));
    EXPECT_THAT(Derived::compile(spread).ptx, ::testing::HasSubstr("shfl.sync.bfly"));

    const Derived exact(source, call, {.bit_identical = true});
    EXPECT_FALSE(exact.has("spread.loops"));
    const Variant held = exact.variant({{"spread.registers", true}});
    EXPECT_FALSE(held.reorders_sums);
    EXPECT_TRUE(has_check(held, Check::Kind::apart));
    EXPECT_EQ(exact.breach(held), "");
}

TEST_F(Spread, TakesBuffersThatAreOneForOne) {
    std::string call(plain_call);
    call.replace(call.find("shape = [512]"), 13, "same_as = \"in\"");
    const Derived derived(kernel_of("for (int c = 0; c < n; c++) out[i] += in[c];"), call);
    EXPECT_FALSE(derived.has("spread.loops"));
    EXPECT_FALSE(derived.has("spread.registers"));
}

}  // namespace
}  // namespace warptune::testing
