#include "tuner/source/needed_code.hpp"

#include <fmt/format.h>

#include "tests/source/compile.hpp"

namespace warptune::testing {
namespace {

using Files = std::map<std::string, std::string>;

NeededCode needed_in(const Files& files, const std::string& kernel = "k", const Macros& macros = {}) {
    const Scratch scratch;
    for (const auto& [name, text] : files) scratch.write(name, text);
    NeededCode code = needed_code(SourceFiles(scratch / "app.cu", {}), {kernel}, macros);
    code.unlisted.clear();
    return code;
}

// The files hold `@`, which is 1 in one version and 2 in the other.
bool edit_counts(const Files& files, const std::string& kernel = "k", const Macros& macros = {}) {
    std::array versions{files, files};
    for (auto& [name, text] : versions[0]) std::ranges::replace(text, '@', '1');
    for (auto& [name, text] : versions[1]) std::ranges::replace(text, '@', '2');
    EXPECT_NE(versions[0], versions[1]);
    return needed_in(versions[0], kernel, macros).text != needed_in(versions[1], kernel, macros).text;
}

// Before a kernel with that body.
Files before_kernel(std::string_view code, std::string_view body) {
    return {{"app.cu", fmt::format("{}\n__global__ void k(int* out) {{ {}; }}\n", code, body)}};
}

TEST(NeededCode, HasAllThatAnyBranchOfTheKernelReaches) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"", "*out = @"},
        {"__device__ int g() { return @; }\n__device__ int f() { return g(); }", "*out = f()"},
        {"#define B @\n#define A B", "*out = A"},
        {"#if __CUDA_ARCH__ < 600\n#define A @\n#else\n#define A 0\n#endif", "*out = A"},
        {"#if MODE == @\n#define A 3\n#endif", "*out = A"},
        {"#define LIMIT @\n#if MODE < LIMIT\n__device__ int f() { return 0; }\n#endif", "*out = f()"},
        {"__device__ int rare() { return @; }", "\n#if MODE == 7\n*out = rare();\n#endif\n"},
        {"#define A 0\n#if MODE == @\n#undef A\n#endif", "*out = A"},
        {"void host() {\n#define A @\n}", "*out = A"},
        {"struct S { int a[@]; };\ntypedef S T;", "*out = sizeof(T)"},
        {"__constant__ int table[] = {0, @};", "*out = table[1]"},
        {"const int a = 0, b(@);", "*out = b"},
        {"constexpr int f() { return @; }", "*out = f()"},
        {"#define HD __host__ __device__\nHD int f() { return @; }", "*out = f()"},
        {"enum { A = @,\n#if MODE\nB\n#else\nC\n#endif\n};", "*out = C"},
        {"#define LIST X(A) X(B)\n#define X(n) n,\nenum { FIRST = @, LIST };", "*out = B"},
        {"template <class T> struct S {};\ntemplate <> struct S<int> { int a[@]; };",
         "*out = sizeof(S<int>)"},
        {"struct S { __device__ S(); int a; };\n__device__ S::S() : a{0} { a = @; }", "*out = S().a"},
        {"struct S {};\n__device__ int operator-(S) { return @; }", "*out = -S()"},
        {"#pragma pack(@)\nstruct S { char a; int b; };", "*out = sizeof(S)"},
        {"_Pragma(\"pack(@)\") struct U {};\nstruct S { char a; int b; };", "*out = sizeof(S)"},
        {"void host() {\n#pragma pack(@)\n}", "*out = 0"},
        {"namespace a1 { const int v = 0; }\nnamespace a2 { const int v = 3; }\nusing namespace a@;",
         "*out = v"},
        {"namespace a@ { const int v = 0; }", "*out = a1::v"},
        {"static_assert(MODE < @, \"\");", "*out = 0"},
        {"#if MODE == @\n#error no\n#endif", "*out = 0"},
        {"#if MODE == @\n#define NDEBUG\n#endif", "*out = 0"},
        {"#if MODE == @\n#define __CUDA_NO_HALF_OPERATORS__\n#endif", "*out = 0"},
        {"#include <cub/v@.cuh>", "*out = cub::f()"},
        {"const int n = @;", "_Pragma(\"unroll n\") for (;;) ++*out"},
        {"__device__ int f_3() { return @; }\n#define CAT(a, b) a##b\n#define F(n) CAT(f_, n)",
         "*out = F(MODE)()"},
        {"#define MAKE(name, v) __device__ int name() { return v; }\nMAKE(f, @)", "*out = f()"},
        {"#define NAME f\n__device__ int NAME() { return @; }", "*out = f()"},
        {"#define TWO const int b = 0,\nTWO a = @;", "*out = b"},
        {"#define ALIGN(n) __align__(n)\n__device__ struct ALIGN(8) S { int a; } *p = (S*)@;", "*out = p->a"},
        {"#if MODE\n__device__ int f() {\n#else\nint g() {\n#endif\nreturn @; }", "*out = f()"},
        {"#if MODE\n__device__\n#else\nvoid g() {}\n#endif\nint f() { return @; }", "*out = f()"},
        {"#define END }\n#define BEGIN {\nvoid host() { END\n__device__ int f() BEGIN return @; }",
         "*out = f()"},
        {"void host() {\n#if MODE\n}\n__device__ int f() {\n#endif\nreturn @; }", "*out = f()"},
    };
    for (const auto& [code, body] : cases) EXPECT_TRUE(edit_counts(before_kernel(code, body))) << code;
}

TEST(NeededCode, LacksOtherKernelsHostCodeAndWhatOnlyTheyUse) {
    for (const char* code : {
             "// version @",
             "__global__ void other(int* out) { *out = @; }",
             "__global__ void sum(int* out) { *out = @; }",
             "int sum() { return @; }",
             "int sum = @;",
             "#include <vector@>",
             "#define OTHER @\n__device__ int g() { return OTHER; }\n__global__ void other() { g(); }",
             "struct Other { int a[@]; };",
             "namespace tools@ { void host() {} }",
             "#ifdef __cplusplus\nextern \"C\" {\n#endif\nint h@();\n#ifdef __cplusplus\n}\n#endif",
             "#if VERSION == @\nvoid host() {}\n#endif",
             "void host() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\nf(@); } }",
             "__global__ void other() {\n#pragma unroll @\nfor (;;); }",
             "template <int N> __global__ void other() {}\ntemplate __global__ void other<@>();",
             "#define CHECK(x) do { x; } while (0)\nint main() { CHECK((k<<<@, 1>>>(0))); }",
         })
        EXPECT_FALSE(edit_counts(before_kernel(code, "int sum = 0; *out = sum"))) << code;
}

TEST(NeededCode, FollowsWhatParamsName) {
    const Files files = before_kernel(
        "__device__ int add() { return 0; }\n__device__ int mul() { return @; }", "*out = OP()");
    EXPECT_TRUE(edit_counts(files, "k", {{"OP", "add"}, {"OP", "mul"}}));
    EXPECT_FALSE(edit_counts(files, "k", {{"OP", "add"}}));
    EXPECT_EQ(needed_in(files, "k", {{"OP", "add"}, {"N", "1"}}).text,
              needed_in(files, "k", {{"OP", "add"}, {"N", "1"}, {"N", "2"}}).text);

    const Files kernels{{"app.cu", "__global__ void a() {}\ntemplate <int> __global__ void b() { f(@); }"}};
    EXPECT_TRUE(edit_counts(kernels, "WHICH", {{"WHICH", "a"}, {"WHICH", "b<0>"}}));
    EXPECT_TRUE(edit_counts({{"app.cu", "struct S { int a[@]; };\ntemplate <class> __global__ void k() {}"}},
                            "k<S>"));
}

TEST(NeededCode, FollowsIncludes) {
    const std::string kernel = "\n__global__ void k(int* out) { *out = f(); }";
    const std::string helper = "#pragma once\n__device__ int f() { return @; }";
    EXPECT_TRUE(edit_counts({{"app.cu", "#if ARCH\n#include \"a.h\"\n#endif" + kernel},
                             {"a.h", "#include \"b.h\""},
                             {"b.h", helper}}));
    EXPECT_TRUE(edit_counts(
        {{"app.cu", "#if MODE == @\n#include \"a.h\"\n#endif" + kernel}, {"a.h", "#define f g"}}));
    EXPECT_TRUE(edit_counts(
        {{"app.cu", "__device__ int f() {\n#include \"a.h\"\n}" + kernel}, {"a.h", "int x = @;"}}));
    EXPECT_TRUE(edit_counts(
        {{"app.cu", "#define S(x) #x\n#define H(x) S(x.h)\n#include H(KIND)" + kernel}, {"b.h", helper}}, "k",
        {{"KIND", "a"}, {"KIND", "b"}}));
    EXPECT_FALSE(edit_counts({{"app.cu", "#include \"host@.h\"\n#include \"a.h\"" + kernel},
                              {"host1.h", "#ifndef H\n#define H\nvoid host();\n#endif"},
                              {"a.h", "#define f g\nvoid host(int = @) {}"}}));

    EXPECT_TRUE(
        edit_counts({{"app.cu", "#include \"a.h\"\nint f() { return @; }" + kernel}, {"a.h", "__device__"}}));

    const std::string asks = "#if __has_include(\"a.h\")\n#define f g\n#endif" + kernel;
    EXPECT_NE(needed_in({{"app.cu", asks}}).text, needed_in({{"app.cu", asks}, {"a.h", ""}}).text);
}

TEST(NeededCode, TellsKernelsApartByTheirNamespaces) {
    const Files two{
        {"app.cu", "namespace a { __global__ void k() { f(@); } }\nnamespace b { __global__ void k() {} }"}};
    EXPECT_TRUE(edit_counts(two, "a::k"));
    EXPECT_FALSE(edit_counts(two, "b::k"));
    EXPECT_TRUE(edit_counts(
        {{"app.cu", "namespace a {\n#include \"k.h\"\n}"}, {"k.h", "__global__ void k() { f(@); }"}},
        "a::k"));
    EXPECT_TRUE(edit_counts(
        {{"app.cu", "namespace a { inline namespace v { __global__ void k() { f(@); } } }"}}, "a::k"));
    const Files one{{"app.cu", "namespace a { __global__ void k() {} }"}};
    EXPECT_EQ(needed_in(one, "k").text, needed_in(one, "::a::k").text);
}

TEST(NeededCode, CountsSpacingOnlyWhereItHasAMeaning) {
    const auto text = [](std::string_view code, std::string_view body) {
        return needed_in(before_kernel(code, body)).text;
    };
    EXPECT_NE(text("#define F(x) (x)", "F(1)"), text("#define F (x) (x)", "F(1)"));
    EXPECT_NE(text("", "for (;;) for (;;)"), text("", "for (;;)\nfor (;;)"));
    EXPECT_EQ(text("", "a;\nb"), text("", "a;\n\n    // why\n    b"));
    EXPECT_NE(text("", "a;\n__LINE__"), text("", "a;\n\n__LINE__"));
}

TEST(NeededCode, ListsTheLinesOfTheKernelsLoops) {
    const std::string helper = "__device__ void f() { for (;;); }\n";
    const NeededCode before = needed_in(before_kernel(helper, "\nfor (;;) f();\nwhile (1) for (;;)"));
    const NeededCode after = needed_in(before_kernel(helper + "void host() {\nfor (;;);\n}",
                                                     "\nfor (;;) f();\n// then\nwhile (1) for (;;)"));
    EXPECT_EQ(before.text, after.text);
    EXPECT_THAT(before.loop_lines, ElementsAre(4, 5));
    EXPECT_THAT(after.loop_lines, ElementsAre(6, 8));
}

// Extraction decides what is compiled, so whatever changes its result must count.
TEST(NeededCode, ChangesWithEveryLineThatChangesAnExtraction) {
    const Scratch scratch;
    const std::filesystem::path folder = project_file("tests/source/files");
    int mattered = 0;
    int ignored = 0;
    for (const char* name : {"generated.cu", "particles.cu", "scopes.cu", "toolkit.cu", "broken_host.cu"}) {
        const std::string text = read_bytes(folder / name);
        const SourceFiles whole(folder / name, {});
        for (const std::string& kernel : kernel_names(whole, {})) {
            const auto extracted = [&](const SourceFiles& files) -> std::string {
                try {
                    return extract(files, {.roots = {kernel}, .arch = 53}).fingerprint() +
                           extract(files, {.roots = {kernel}, .arch = 90}).fingerprint();
                } catch (const InputError&) {
                    return "refused";
                }
            };
            const std::string code = extracted(whole);
            const std::string needed = needed_code(whole, {kernel}, {}).text;
            for (std::size_t at = 0, end = 0; (end = text.find('\n', at)) != std::string::npos;
                 at = end + 1) {
                if (text.substr(at, end - at).find("*/") != std::string::npos) continue;
                const SourceFiles cut(scratch.write(name, text.substr(0, at) + text.substr(end)), {folder});
                const bool counts = needed_code(cut, {kernel}, {}).text != needed;
                ignored += !counts;
                mattered += counts;
                EXPECT_TRUE(counts || extracted(cut) == code) << kernel << ": " << text.substr(at, end - at);
            }
        }
    }
    EXPECT_GT(mattered, 100);
    EXPECT_GT(ignored, 100);
}

}  // namespace
}  // namespace warptune::testing
