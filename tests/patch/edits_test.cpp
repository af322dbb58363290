// The parts of a patch that need no compiler: its edits, its diff, and what makes a copy stale.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "tests/db/samples.hpp"
#include "tests/support/command.hpp"
#include "tuner/patch/changes.hpp"
#include "tuner/patch/in_place.hpp"
#include "tuner/patch/routing.hpp"
#include "tuner/patch/text_digest.hpp"
#include "tuner/patch/watch.hpp"
#include "tuner/source/later_overloads.hpp"

namespace warptune::patch {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    const std::size_t at = text.find(from);
    if (at == std::string::npos) throw std::runtime_error("there is no '" + from + "'");
    return text.replace(at, from.size(), to);
}

class PatchEdits : public testing::CommandTest {
protected:
    void SetUp() override { fs::current_path(scratch.folder()); }
    void TearDown() override { fs::current_path(was_in_); }

    const TunedSource& open(const std::string& text, const MacroList& macros = {}) {
        const fs::path file = scratch.write("app.cu", text);
        source_.reset();
        return source_.emplace(file, SourceFiles(file, {}),
                               Extraction{.roots = {"k"}, .macros = macros, .arch = 90}, files_.emplace());
    }

    Launches launches() {
        FolderFiles folder(*files_);
        return find_launches(*source_, folder);
    }

    std::string with(const Edits& edits) const {
        const UsersFile& file = source_->main_file();
        return edits.contains(&file) ? edited_text(file, edits.at(&file)) : file.bytes();
    }

    std::string routed(const std::string& text) {
        const TunedSource& source = open(text);
        Edits edits;
        warnings = route_launches(source, launches(), edits);
        return with(edits);
    }

    // Empty if the winner needs a generated file.
    std::string in_place(const std::string& text, const Scope& config, const std::array<int, 2>& block) {
        Answer answer;
        answer.run.device.name = "Board";
        answer.winner = {
            .config = config, .speedup = {1.5}, .plan = {.routes = {{.config = config}}, .arch = 90}};
        answer.winner.plan.call.launch.block = {Expression(block[0]), Expression(block[1]), Expression(1)};
        const TunedSource& source = open(text);
        const auto edits = edits_in_place({.answers = {answer}}, source, launches());
        return edits ? with(*edits) : "";
    }

    std::vector<std::string> warnings;

private:
    const fs::path was_in_ = fs::current_path();
    std::optional<UsersFiles> files_;
    std::optional<TunedSource> source_;
};

constexpr const char* plain_kernel = "__global__ void k(float* p, int n) { p[0] = n; }\n";

TEST_F(PatchEdits, EveryFormOfLaunchIsRoutedOnce) {
    for (const auto& [before, after] : std::initializer_list<std::pair<std::string, std::string>>{
             {"void f() { k<<<n >> 1, 64>>>(p, 1); }", "void f() { warptune::launch(k, n >> 1, 64)(p, 1); }"},
             {"void f() { if (a) ::k << < g, b >> > (p, 1); }",
              "void f() { if (a) warptune::launch(::k, g, b)(p, 1); }"},
             {"void f() { k\n  <<<g, b, 0, s>>>(p, 1); }",
              "void f() { warptune::launch(k,\n  g, b, 0, s)(p, 1); }"},
             {"#define GO(a, n) a##k<<<n, 1>>>(p, n)\nvoid f() { GO(, 1); }",
              "#define GO(a, n) warptune::launch(a##k, n, 1)(p, n)\nvoid f() { GO(, 1); }"},
             {"#define GO(f, ...) f<<<1, \\\n 1>>>(__VA_ARGS__)\nvoid f() { GO(k, p, 1); }",
              "#define GO(f, ...) warptune::launch(f, 1, \\\n 1)(__VA_ARGS__)\nvoid f() { GO(k, p, 1); }"},
             {"template <class K> void go(K one) { one<<<1, 1>>>(p, 1); }\nvoid f() { go(k); }",
              "template <class K> void go(K one) { warptune::launch(one, 1, 1)(p, 1); }\nvoid f() { go(k); "
              "}"},
             {"void f() { T t[] = {k}; (*t[i])<<<1, 1>>>(p, 1); }",
              "void f() { T t[] = {k}; warptune::launch((*t[i]), 1, 1)(p, 1); }"},
             // Neither another kernel's launch nor one in device code changes.
             {"__global__ void d() { k<<<2, 2>>>(0, 1); }\nvoid f() { d<<<1, 1>>>(); k<<<1, 1>>>(p, 1); }",
              "__global__ void d() { k<<<2, 2>>>(0, 1); }\nvoid f() { d<<<1, 1>>>(); warptune::launch(k, 1, "
              "1)(p, 1); }"}}) {
        const std::string once = routed(plain_kernel + before);
        EXPECT_EQ(once, "#include \"warptune.cuh\"\n" + (plain_kernel + after));
        EXPECT_EQ(routed(once), once);
    }
}

TEST_F(PatchEdits, AnotherFileIsRoutedOnlyIfItDeclaresTheKernel) {
    const std::string launch = "void f() { k<<<1, 1>>>(p, 1); }\n";
    scratch.write("k.h", "__global__ void k(float*, int);\n");
    scratch.write("sub/main.cu", "#include \"k.h\"\n" + launch);
    scratch.write("other.cu", plain_kernel + launch);
    const TunedSource& source = open(std::string("#include \"k.h\"\n") + plain_kernel);
    Edits edits;
    route_launches(source, launches(), edits);
    ASSERT_EQ(edits.size(), 1);
    EXPECT_EQ(
        edited_text(*edits.begin()->first, edits.begin()->second),
        "#include \"../warptune.cuh\"\n#include \"k.h\"\nvoid f() { warptune::launch(k, 1, 1)(p, 1); }\n");

    // Only that file knows of the default.
    scratch.write("sub/main.cu", "__global__ void k(float*, int = 1);\nvoid f() { k<<<1, 1>>>(p); }\n");
    EXPECT_THROW(routed(plain_kernel), InputError);
}

TEST_F(PatchEdits, ALaunchThatDeducesGoesThroughAFunctionWithTheKernelsHead) {
    const std::string kernel =
        "template <int N = 1, class T>\n__global__ void k(T* p, int n = 2) { p[N] = n; }\n";
    const std::string once = routed(kernel + "void f() { k<3><<<g, b>>>(p, 4); }\n");
    EXPECT_THAT(once, HasSubstr("template <int N, class T>\n"
                                "static inline void k_launch(warptune::Chevrons shape, T* p, int n) {\n"
                                "    warptune::launch(static_cast<void (*)(decltype(p), decltype(n))>(k<N, "
                                "T>), shape)(p, n);\n}\n"
                                "void f() { k_launch<3>(warptune::Chevrons(g, b), p, 4); }\n"));
    EXPECT_EQ(routed(once), once);
    EXPECT_THAT(
        routed(
            "#define ONLY __restrict\ntemplate <class T>\n__global__ void k(T* ONLY p, int n) { p[1] = n; }\n"
            "void f() { k<<<g, b>>>(p, 4); }\n"),
        HasSubstr("(*)(decltype(warptune::unrestricted(p)), decltype(n))"));
    EXPECT_THAT(routed(plain_kernel + std::string("void k(float* p) { k<<<1, 1>>>(p, 1); }\n")),
                HasSubstr("void k(float* p) { k_launch(warptune::Chevrons(1, 1), p, 1); }"));
}

TEST_F(PatchEdits, NoDefaultIsCopiedSinceAnEditToItWouldBeIgnored) {
    const std::string kernel = "template <int N = 1>\n__global__ void k(float* p, int n = 2) { p[N] = n; }\n";
    for (const std::string launch :
         {"k<3><<<g, b>>>(p);", "k<<<g, b>>>(p, 4);", "k<3><<<g, b>>>(p, rest...);"}) {
        EXPECT_THROW(routed(fmt::format("{}void f() {{ {} }}\n", kernel, launch)), InputError) << launch;
        EXPECT_THAT(routed(fmt::format("{}void f() {{ {} k<3><<<g, b>>>(p, 4); }}\n", kernel, launch)),
                    HasSubstr(launch + " warptune::launch(k<3>, g, b)(p, 4);"));
        EXPECT_THAT(warnings, ElementsAre(HasSubstr("app.cu:3 leaves default arguments")));
    }
}

TEST_F(PatchEdits, AMacroIsLeftAloneIfAnyUseOfItDeduces) {
    scratch.write("go.h", "#define GO(f, ...) f<<<1, 1>>>(__VA_ARGS__)\n#define GO_ONE(f) GO(f, p)\n");
    const std::string program =
        "#include \"go.h\"\n" + std::string(plain_kernel) + "void f() { GO(k, p, 1); }\n";
    const std::string generic = "template <class T> __global__ void t(T* p) {}\n";
    scratch.write("t.cuh", generic);
    const auto write_other = [&](const std::string& use) {
        scratch.write("other.cu", "#include \"go.h\"\n#include \"t.cuh\"\nvoid g() { " + use + "; }\n");
    };
    write_other("GO_ONE(t<float>)");
    EXPECT_NO_THROW(routed(program));
    EXPECT_THROW(routed(program + generic + "void g() { GO_ONE(t); }\n"), InputError);
    for (const char* use : {"GO(t, p)", "GO_ONE(t)"}) {
        write_other(use);
        EXPECT_THROW(routed(program), InputError) << use;
    }
}

TEST_F(PatchEdits, AKernelIsRefusedIfItsCopyWouldSeeAnotherOverload) {
    const std::string program =
        "__device__ float half(const float v);\n__global__ void k(float* p) { *p = half(3); }\n"
        "__device__ float half(float w) { return w / 2; }\n";
    const auto check = [&](const std::string& text, const char* winners = "") {
        const TunedSource& source = open(text);
        require_same_overloads(source.unit(), source.code(), source.outlines(), winners);
    };
    EXPECT_NO_THROW(check(program + "__device__ int half(int a, int b);\n"));
    EXPECT_NO_THROW(check(program + "namespace cpu { int half(int v); }\n"));
    EXPECT_THROW(check(program + "__device__ int half(int v);\n"), InputError);
    EXPECT_THROW(check(program + "namespace cpu { int half(int v); }\nusing namespace cpu;\n"), InputError);

    const std::string through_helper =
        "__device__ float half(float v);\n__device__ float third() { return half(3); }\n"
        "__global__ void k(float* p) { *p = third(); }\n__device__ int half(int v);\n";
    EXPECT_NO_THROW(check(program + "void half(std::vector<float>& all);\n"));
    EXPECT_NO_THROW(
        check("namespace gpu { __device__ float half(float v); }\n"
              "__global__ void k(float* p) { *p = gpu::half(3); }\nnamespace cpu { int half(int v); }\n"));
    EXPECT_NO_THROW(check(through_helper));
    EXPECT_THROW(check(through_helper, "third_tuned()"), InputError);
    EXPECT_THROW(
        check("namespace app { __device__ int half(int v);\nnamespace { __device__ float half(float v); }\n"
              "__global__ void k(float* p) { *p = half(*p); } }\n"),
        InputError);
}

TEST_F(PatchEdits, ABlockSizeIsThatLineOnlyWhereEveryCallStaysRight) {
    const std::string program = R"(__global__ void k(float* p, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) p[i] += 1;
}
void f(float* p, int count) {
    k<<<(count + 63) / 64, 64>>>(p, count);
}
)";
    const Scope config{{"block.x", 256}, {"items.count", 1}, {"load.p", "plain"}, {"staging.loads", "async"}};
    const std::string patched = in_place(program, config, {64, 1});
    EXPECT_EQ(patched, replaced(program, "63) / 64, 64>>>(p, count);",
                                "255) / 256, 256>>>(p, count);  // warptune: 1.50x on Board"));
    EXPECT_EQ(in_place(patched, config, {64, 1}), patched);

    const std::string named =
        replaced(program, "k<<<(count + 63) / 64, 64>>>",
                 "const int threads = 64;\n    dim3 grid((count + threads - 1) / threads);\n"
                 "    k<<<grid, threads>>>");
    EXPECT_EQ(in_place(named, config, {64, 1}),
              replaced(named, "= 64;", "= 256;  // warptune: 1.50x on Board"));

    for (const std::string& unsafe :
         {replaced(program, "(count + 63) / 64", "count / 64"),
          replaced(program, "(p, count)", "(p, 2 * count)"), replaced(program, "if (i < n) ", ""),
          replaced(program, "+= 1;", "+= 1; else p[0] = 0;"), replaced(program, "+= 1;", "+= threadIdx.x;"),
          replaced(program, "i < n", "i <= n"), replaced(named, "    k<<<", "    count *= 2;\n    k<<<"),
          replaced(named, "(p, count);", "(p, count); g(threads);"),
          replaced(named, "/ threads)", "/ threads, threads)"), program + "auto elsewhere = k;\n",
          replaced(program, "p[i] += 1;", "{\n#ifdef TILED\n__shared__ float tile[64];\n#endif\n}"),
          "#ifdef TILED\n__global__ void k(float* p, int n) {}\n#else\n" +
              replaced(program, "void f", "#endif\nvoid f")})
        EXPECT_EQ(in_place(unsafe, config, {64, 1}), "") << unsafe;
    EXPECT_EQ(in_place(program, {{"block.x", 256}, {"args.restrict", true}}, {64, 1}), "");
}

TEST_F(PatchEdits, PragmasAndLaunchBoundsGoInPlace) {
    const std::string program =
        "__global__ void k(float* p) {\r\n\tfor (int a = 0; a < 9; a++)\r\n#pragma unroll\r\n"
        "\t\tfor (int b = 0; b < 9; b++) p[a] += b;\r\n}\r\nvoid f() { k<<<n, dim3(32, 4)>>>(p); }";
    const Scope config{{"unroll.line9", 2}, {"unroll.line11", 4}, {"launch.bounds", "block"}};
    EXPECT_EQ(in_place(program, config, {32, 4}),
              "__global__ void __launch_bounds__(128) k(float* p) {\r\n\t#pragma unroll 2  // warptune: "
              "1.50x on Board\r\n"
              "\tfor (int a = 0; a < 9; a++)\r\n#pragma unroll 4\r\n\t\tfor (int b = 0; b < 9; b++) p[a] += "
              "b;\r\n}\r\n"
              "void f() { k<<<n, dim3(32, 4)>>>(p); }");
    EXPECT_EQ(in_place(program + "\nvoid g(int b) { k<<<1, b>>>(p); }", config, {32, 4}), "");
}

TEST_F(PatchEdits, LaunchBoundsStayOutOfAKernelThatAnotherFileLaunches) {
    scratch.write("k.cuh", "static " + std::string(plain_kernel));
    const std::string program = "#include \"k.cuh\"\nvoid f() { k<<<n, 64>>>(p, 1); }\n";
    const Scope config{{"launch.bounds", "block"}};
    EXPECT_NE(in_place(program, config, {64, 1}), "");
    scratch.write("other.cu", replaced(program, "64", "512"));
    EXPECT_EQ(in_place(program, config, {64, 1}), "");
}

TEST_F(PatchEdits, AFileInsideAKernelAndAMacroThatCanBeGivenAreWatched) {
    scratch.write("steps.inc", "*p = STEP(*p);\n");
    const Watch watch =
        watch_of(open("#ifndef STEP\n#define STEP(v) (v + 1)\n#endif\n__global__ void k(int* p) {\n#include "
                      "\"steps.inc\"\n}\n"));
    for (const auto& [file, is_whole] : watch.files) EXPECT_EQ(is_whole, file->path() == "steps.inc");
    EXPECT_EQ(watch.files.size(), 2);
    ASSERT_EQ(watch.macros.size(), 1);
    EXPECT_EQ(watch.macros[0].use, "STEP(argument0)");
}

TEST_F(PatchEdits, AnEditMakesACopyStaleExactlyIfTheKernelNeedsThatCode) {
    const std::string program = R"(#define STEP 2
#ifndef SCALE
#define SCALE 3
#endif
enum { low = 1 };
namespace a {
constexpr int tile = 16;
typedef struct __align__(8) { float x, y; } Pair;
__device__ float twice(float v) { return v - -v; }
#ifdef EXACT
__device__ float twice(double v);
#endif
__device__ float unused(float v) { return v; }
__global__ void k(Pair* p) {
#if FAST
    p->y = 0;
#endif
    p->x = twice(p->y) * STEP * SCALE + tile + low + WIDTH;  // "}
}
}
void host(a::Pair* p) { puts("} // '"); k<<<1'000, 1>>>(p); }
)";
    const Watch watch = watch_of(open(program, {{"WIDTH", "5"}}));
    ASSERT_EQ(watch.files.size(), 1);
    EXPECT_FALSE(watch.files[0].second);
    std::map<std::string, std::string> macros;
    for (const WatchedMacro& macro : watch.macros) macros[macro.use] = macro.value.value_or("undefined");
    EXPECT_EQ(
        macros,
        (decltype(macros){
            {"EXACT", "undefined"}, {"FAST", "undefined"}, {"SCALE", "3"}, {"STEP", "2"}, {"WIDTH", "5"}}));

    const auto digest = [&](const std::string& text) {
        return PassageReader(text.data(), text.data() + text.size(), watch.names.c_str()).digest();
    };
    using Edit = std::pair<std::string, std::string>;
    for (const auto& [from, to] : {Edit{"STEP 2", "STEP 4"},
                                   {"low = 1", "low = 2"},
                                   {"= 16", "= 32"},
                                   {"x, y", "y, x"},
                                   {"- -v", "--v"},
                                   {"p->y = 0", "p->y = 1"},
                                   {"#if FAST", "#if !FAST"},
                                   {"+ tile", "- tile"},
                                   {"namespace a", "namespace b"},
                                   {"#ifndef SCALE", "#ifdef SCALE"},
                                   {"float unused(float", "float twice(int"},
                                   {"__global__", "#if 0\n__global__"},
                                   {"typedef", "#pragma pack(1)\ntypedef"},
                                   {"typedef", "using namespace b;\ntypedef"}})
        EXPECT_NE(digest(replaced(program, from, to)), digest(program)) << to;
    for (const auto& [from, to] :
         {Edit{"1'000", "2"},
          {"return v; }", "return 0; }"},
          {"* STEP", "/* a */ *\\\r\n\tSTEP"},
          {"#define STEP", "\xEF\xBB\xBF#include <new>\r\nint more;\n#  define STEP"}})
        EXPECT_EQ(digest(replaced(program, from, to)), digest(program)) << to;

    // No name finds this declaration, so all of the file counts.
    EXPECT_TRUE(watch_of(open("__device__ int (*rows)[4];\n__global__ void k() { rows[0][0] = 1; }"))
                    .files[0]
                    .second);
    EXPECT_THROW(watch_of(open("__global__ void k(int* p) { *p = N; }\n#undef N\n", {{"N", "1"}})),
                 InputError);
}

TEST_F(PatchEdits, PatchAndWritingGiveTheSameBytes) {
    std::string long_text;
    for (int line = 0; line < 30; line++) long_text += fmt::format("line {}\n\n", line);
    const std::vector<FileChange> changes{
        {"a b/\"\xC3\xA9\".cu", "\xEF\xBB\xBFone\r\ntwo\r\nthree",
         "\xEF\xBB\xBFzero\r\none\r\ntwo\r\nthree\r\n\r\nfour\r\n"},
        {"long.cu", long_text,
         replaced(replaced(replaced(long_text, "line 3\n", ""), "line 7", "-- x"), "line 29\n\n", "end")},
        {"new/made.cuh", std::nullopt, "made\n"},
        {"old/gone.cuh", "gone\n", std::nullopt}};
    for (const bool with_patch : {true, false}) {
        fs::remove_all("new");
        for (const FileChange& change : changes)
            if (change.before) scratch.write(change.path.string(), *change.before);
        if (with_patch) {
            const testing::Finished patched =
                run_program("patch", {"-p1", "-F0", "-i", scratch.write("d", unified_diff(changes))});
            EXPECT_EQ(patched.status, 0) << patched.out << patched.err;
            EXPECT_THAT(patched.out, Not(HasSubstr("offset")));
        } else {
            std::vector<FileChange> failing = changes;
            failing.push_back({"long.cu/below", std::nullopt, "text"});
            EXPECT_ANY_THROW(write_changes(failing));
            for (const FileChange& change : changes)
                EXPECT_EQ(testing::read_bytes(change.path), change.before.value_or(""));
            EXPECT_FALSE(fs::exists("new"));
            fs::permissions("long.cu", fs::perms::owner_all);
            write_changes(changes);
            EXPECT_EQ(fs::status("long.cu").permissions(), fs::perms::owner_all);
            for (const fs::directory_entry& file : fs::recursive_directory_iterator("."))
                EXPECT_THAT(file.path().string(), Not(HasSubstr(".warptune")));
        }
        for (const FileChange& change : changes) {
            EXPECT_EQ(fs::exists(change.path), change.after.has_value()) << change.path;
            EXPECT_EQ(testing::read_bytes(change.path), change.after.value_or(""));
        }
    }
}

TEST_F(PatchEdits, AFullDiskLeavesEveryFileAsItWas) {
    // The first would shrink, and then find no room to be put back.
    const std::string longer(200, 'x');
    const std::vector<FileChange> changes{{"a.cu", longer, "short"}, {"b.cu", "short", longer}};
    for (const FileChange& change : changes) scratch.write(change.path.string(), change.before.value());
    {
        const testing::FileSizeLimit limit(100);
        EXPECT_THAT([&] { write_changes(changes); },
                    ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("no file is changed")));
    }
    for (const FileChange& change : changes) EXPECT_EQ(testing::read_bytes(change.path), change.before);
}

}  // namespace
}  // namespace warptune::patch
