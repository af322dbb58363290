#include <fmt/format.h>

#include <random>

#include "tests/source/compile.hpp"

namespace warptune::testing {
namespace {

constexpr std::string_view empty_kernel = "__global__ void k() {}\n";

bool holds(std::string_view condition, std::string_view definitions = "") {
    const std::string text =
        fmt::format("{}\n__global__ void k() {{\n#if {}\nyes;\n#endif\n}}", definitions, condition);
    return text_of(unit_from_text(text)).find("yes") != std::string::npos;
}

std::string expansion_of(std::string_view code, std::string_view definitions) {
    const Unit unit = unit_from_text(fmt::format("{}\n__global__ void k() {{{}}}", definitions, code));
    const TokenSpan body = unit.kernel_parts().body;
    return spell(body.subspan(1, body.size() - 2));
}

std::string repeated(std::string_view text, int times) {
    std::string result;
    while (times-- > 0) result += text;
    return result;
}

TEST(Conditionals, FollowTheIntegerGrammar) {
    for (const char* condition :
         {"1 + 2 * 3 == 7", "-1 < 0", "-1 > 0u", "(1 << 4 | 1) == 0x11", "010 == 8 && 0b11 == 3",
          "1'000 == 1000LL", "-7 / 2 == -3 && -7 % 2 == -1", "-8 >> 1 == -4", "0 ? 1 / 0 : 1", "1 || 1 / 0",
          "'a' == 97 && '\\n' == 10", "not unknown and true", "~0 == -1", "(5 ^ 1) == 4 && (6 & 3) == 2",
          "2 >= 2 && 2 <= 2 && 2 != 3", "(-9223372036854775807 - 1) / -1", "!__has_builtin(__builtin_x)",
          "1 ? 2 : 0 ? 0 : 0"}) {
        EXPECT_TRUE(holds(condition)) << condition;
        EXPECT_FALSE(holds(fmt::format("!({})", condition))) << condition;
    }
}

TEST(Conditionals, InASourceForNvrtcSeeNothingOfTheHost) {
    const auto holds_after = [](std::string_view lines, std::string_view condition) {
        const Scratch scratch;
        const auto file = scratch.write(
            "app.cu", fmt::format("{}\n#if {}\n__global__ void k(int* yes) {{}}\n#else\n{}#endif\n", lines,
                                  condition, empty_kernel));
        const SourceFiles files(file, {}, {.options = {"--device-as-default-execution-space"}});
        return text_of(extract(files, {.roots = {"k"}, .arch = 75})).find("yes") != std::string::npos;
    };
    EXPECT_TRUE(holds_after("", "!defined(M_PI) && !defined(__GNUC__) && !INT_MAX && defined(__CUDACC__)"));
    EXPECT_TRUE(holds_after("", "!defined(__NVCC__)"));
    EXPECT_TRUE(holds_after("#include <cuda/std/climits>", "INT_MAX > 40000 && !defined(M_PI)"));
    EXPECT_THAT([&] { holds_after("#include <cooperative_groups.h>", "INT_MAX"); },
                refuses_with("include <cuda/std/climits> before it"));
}

TEST(Conditionals, SeeTheHostCompilersFeaturesOnlyInASourceForNvcc) {
    const Scratch scratch;
    const auto file =
        scratch.write("app.cu", fmt::format("#if defined(__AVX2__) || defined(_OPENMP)\n"
                                            "__global__ void k(int* yes) {{}}\n#else\n{}#endif\n",
                                            empty_kernel));
    const auto sees_them = [&](std::vector<std::string> options) {
        const AskNvcc ask = [](const std::string&) { return "#define __AVX2__ 1\n#define _OPENMP 201511\n"; };
        const SourceFiles files(file, {}, {std::move(options), ask});
        return text_of(extract(files, {.roots = {"k"}, .arch = 75})).find("yes") != std::string::npos;
    };
    EXPECT_TRUE(sees_them({}));
    EXPECT_FALSE(sees_them({"--device-as-default-execution-space"}));
}

TEST(Conditionals, SeeWhatTheDevicePassSees) {
    EXPECT_TRUE(holds("defined(__CUDACC__) && defined __NVCC__ && __CUDA_ARCH__ == 750 && !defined(_WIN32)"));
    EXPECT_TRUE(holds("CUDART_VERSION == 13000 && __CUDACC_VER_MAJOR__ == 13 && __cplusplus >= 201402L"));
    EXPECT_TRUE(holds("INT_MAX == 0x7fffffff && SIZE_MAX > UINT32_MAX && defined(M_PI)"));
    EXPECT_TRUE(
        holds("__has_include(<cuda_fp16.h>) && __has_include(\"app.cu\") && !__has_include(<no/such.h>)"));
    EXPECT_TRUE(holds("AT_LEAST(7, 0) && HAS_A",
                      "#define A 0\n#define HAS_A defined(A)\n"
                      "#define AT_LEAST(a, b) (__CUDA_ARCH__ >= a * 100 + b * 10)"));
    EXPECT_TRUE(
        holds("A == 1", "#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#pragma pop_macro(\"A\")"));
}

TEST(Conditionals, CiteTheirLineWhenWrong) {
    EXPECT_THAT([] { holds("1 +"); }, refuses_with("app.cu:3: cannot evaluate '#if 1 +'"));
    EXPECT_THAT([] { holds("1.5 > 1"); }, refuses_with("'1.5' is not a 64-bit integer"));
    EXPECT_THAT([] { holds("1 / 0"); }, refuses_with("divides by zero"));
    EXPECT_THAT([] { unit_from_text("\n#if 1\n"); }, refuses_with("app.cu:2: this #if has no #endif"));
    EXPECT_THAT([] { unit_from_text("#else\n"); }, refuses_with("app.cu:1: this #else has no #if"));
    EXPECT_THAT([] { unit_from_text("\n\n/* open"); }, refuses_with("app.cu:3: this comment never ends"));
}

TEST(Macros, ExpandAsInTheCompiler) {
    EXPECT_EQ(expansion_of("F(F(1))", "#define F(x) (x + F)"), "((1 + F) + F)");
    EXPECT_EQ(expansion_of("G(2)", "#define F(x) x * x\n#define G F"), "2 * 2");
    EXPECT_EQ(expansion_of("CAT(a, N) CAT(, b) CAT(+, =)", "#define N 1\n#define CAT(a, b) a##b"), "aN b +=");
    EXPECT_EQ(expansion_of("S(a  \"b\" + N)", "#define N 1\n#define S(x) #x"), R"("a \"b\" + N")");
    EXPECT_EQ(expansion_of("V(a) V(a, b, c)", "#define V(x, ...) f(x __VA_OPT__(,) __VA_ARGS__)"),
              "f(a) f(a, b, c)");
    EXPECT_EQ(expansion_of("-M", "#define M -1"), "- -1");
    EXPECT_EQ(expansion_of("LO\\\nNG // comment \\\n hidden\n", "#define LONG \\ \n 5"), "5");
}

TEST(Macros, GivenOnesWinAndAreReportedWhenTheyMatter) {
    const Unit unit = unit_from_text(
        "#define A 1\n#undef A\n#define A 2\nint host() { return D; }\n"
        "__global__ void k(int* p) {\n#if B\n*p = A;\n#else\n*p = C;\n#endif\n}",
        "k", {{"A", "7"}, {"B", "1"}, {"C", "8"}, {"D", "9"}});
    EXPECT_THAT(unit.used_macros(), ElementsAre("A", "B"));
    EXPECT_THAT(text_of(unit),
                HasSubstr("#define A 7\n\n__global__ void k(int* p) {\n*p = A;\n}\n\n#undef A\n"));
    EXPECT_EQ(occurrences(text_of(unit), "#define"), 1U);
    EXPECT_THAT([] { unit_from_text(empty_kernel, "k", {{"A", "1\n#define B"}}); }, refuses_with("one line"));
}

TEST(Macros, AreSubstitutedInUnrollPragmas) {
    const char* text = "__global__ void k(int* p) {\n  #pragma unroll U\n  for (;;) {}\n}";
    EXPECT_THAT(text_of(unit_from_text(text, "k", {{"U", "4"}})), HasSubstr("{\n  #pragma unroll 4\n  for"));
    EXPECT_THAT(text_of(unit_from_text(text, "k", {{"U", "0"}})), HasSubstr("{\n  for"));
    EXPECT_THAT(unit_from_text(text, "k", {{"U", "0"}}).used_macros(), ElementsAre("U"));
}

TEST(Macros, KeepTheirMeaningWhenRedefinedWithinAKernel) {
    const Unit unit = unit_from_text(
        "__global__ void k() {\n#define A 1\nstatic_assert(A == 1, \"\");\n#undef A\n"
        "#define A 2\nstatic_assert(A == 2, \"\");\n#undef A\nint A = __CUDA_ARCH__;\n}");
    EXPECT_EQ(compile({{"only", unit}}).errors, "");
    EXPECT_THAT(text_of(unit), HasSubstr("int A = 750;"));
}

TEST(Macros, NdebugTurnsAssertionsOff) {
    const std::string kernel = "#include <assert.h>\n__global__ void k(int* p) { assert(p); }";
    EXPECT_THAT(compile({{"only", unit_from_text(kernel)}}).ptx, HasSubstr("assertfail"));
    EXPECT_THAT(compile({{"only", unit_from_text("#define NDEBUG\n" + kernel)}}).ptx,
                AllOf(HasSubstr(".entry"), Not(HasSubstr("assertfail"))));
}

TEST(Includes, AreFoundAsOnWindows) {
    const Scratch folder;
    folder.write("inc/Types.H",
                 "// Opening comment.\r\n#pragma once\r\n#include \"..\\cycle.h\"\r\nstruct A {};\r\n");
    folder.write("cycle.h",
                 "#ifndef CYCLE\n#define CYCLE\n#include \"inc/Types.H\"\n#include \"cycle.h\"\n#endif\n");
    folder.write("lib/b.h", "// Another opening comment.\nstruct B {};\n");
    folder.write("computed.h", "struct C {};\n");
    folder.write("dead.h", std::string(4, '\0'));
    const SourceFiles files(folder.write("app.cu",
                                         "\xEF\xBB\xBF#include \"INC\\types.h\"\r\n#include <b.h>\r\n"
                                         "#define NAME \"computed.h\"\n#include NAME\n#include <gone.h>\n"
                                         "#if 0\n#include \"dead.h\"\n#endif\n__global__ void k(A, B, C) {}"),
                            {folder / "lib"});
    const Unit unit = extract(files, {.roots = {"k"}});
    EXPECT_EQ(compile({{"only", unit}}).errors, "");
    EXPECT_THAT(text_of(unit), Not(HasSubstr("pening comment")));
    EXPECT_THAT(unit.missing_includes(), ElementsAre("gone.h"));
    EXPECT_EQ(files.texts().size(), 6U);
}

TEST(Limits, StopRunawayInput) {
    std::string doubling = "#define M0 x x\n";
    for (int k = 1; k < 40; k++) doubling += fmt::format("#define M{0} M{1} M{1}\n", k, k - 1);
    EXPECT_THAT([&] { unit_from_text(doubling + "M39"); },
                refuses_with("app.cu:41: at 'M39', macros have expanded"));
    EXPECT_THAT([] { unit_from_text("#define F(x) x\n" + repeated("F(", 400) + repeated(")", 400)); },
                refuses_with("nest more than"));
    EXPECT_THAT([] { holds(repeated("(", 5000)); }, refuses_with("nests more than"));
    EXPECT_THAT([] { unit_from_text("#include \"app.cu\"\n"); }, refuses_with("#pragma once"));
    EXPECT_THAT([] { unit_from_text(repeated("namespace a {", 5000)); }, refuses_with("namespaces nest"));
    EXPECT_THAT(
        [] { unit_from_text(repeated("struct A {", 500) + repeated("};", 500) + "__global__ void k(A) {}"); },
        refuses_with("classes nest"));
    std::string includes;
    for (int k = 0; k <= 20000; k++) includes += "#include <sys/" + std::to_string(k) + ".h>\n";
    EXPECT_THAT([&] { unit_from_text(includes); }, refuses_with("app.cu: over 20000 different #includes"));
}

TEST(Limits, DamagedFilesGiveAUnitOrAMessage) {
    std::mt19937 random(1);
    const Scratch folder;
    int units = 0;
    for (const char* name : {"particles.cu", "generated.cu", "scopes.cu", "broken_host.cu"}) {
        const std::string whole = read_bytes(project_file("tests/source/files") / name);
        for (int round = 0; round < 40; round++) {
            std::string text = whole;
            for (int cut = 0; cut < 3; cut++)
                text.replace(random() % text.size(), random() % 12, whole, random() % whole.size(),
                             random() % 12);
            try {
                const SourceFiles files(folder.write("app.cu", text), {});
                for (const std::string& kernel : kernel_names(files, {})) {
                    const Unit unit = extract(files, {.roots = {kernel}, .arch = 75});
                    EXPECT_THAT(text_of(unit), HasSubstr(std::string(unit.kernel_parts().name->text())));
                    units++;
                }
            } catch (const InputError& error) {
                EXPECT_THAT(error.what(), HasSubstr("app.cu"));
            }
        }
    }
    EXPECT_GT(units, 100);
}

}  // namespace
}  // namespace warptune::testing
