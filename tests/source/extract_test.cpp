#include "tests/source/compile.hpp"
#include "tuner/source/nvcc_needs.hpp"

namespace warptune::testing {
namespace {

Unit sample(const char* file, const std::string& kernel, const Macros& macros = {}) {
    return unit_from_file(project_file("tests/source/files") / file, kernel, macros);
}

// Hidden members are marked '-', and "..." stands for any that cannot be named.
std::vector<std::string> member_names(const Unit& unit, std::string_view type) {
    const DataMembers members = data_members(unit, type);
    std::vector<std::string> names;
    names.reserve(members.named.size() + 1);
    for (const DataMember& member : members.named)
        names.push_back((member.is_public ? "" : "-") + member.name);
    if (!members.is_complete) names.emplace_back("...");
    return names;
}

TEST(Extract, EveryCaseCompiles) {
    const Macros params{
        {"MODE", "0"}, {"block_size_x", "32"}, {"block_size_y", "4"}, {"items", "2"}, {"load", "1"}};
    // These need the arguments of a launch to name their kernel, or have none.
    const std::set<std::string> unnamed{"classes", "each", "split_part"};
    std::vector<NamedUnit> all;
    std::set<std::string> need_nvcc;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(project_file("tests/cases"))) {
        const std::string name = entry.path().stem();
        // The files of a project, such as stereo, need their build's options.
        const bool is_in_project = entry.path().parent_path().filename() == "src";
        if (entry.path().extension() != ".cu" || unnamed.contains(name) || is_in_project) continue;
        std::string kernel = kernel_names(SourceFiles(entry.path(), {}), {}).at(0);
        if (kernel == "dsp::energy") kernel += "<__half, 3>";
        const Unit unit = unit_from_file(entry.path(), kernel, params);
        if (!why_nvcc(unit).empty()) {
            need_nvcc.insert(name);
            continue;
        }
        all.push_back({"case_" + name, unit});
        EXPECT_EQ(compile({all.back()}).errors, "") << entry.path();
    }
    EXPECT_THAT(need_nvcc, ElementsAre("thrust_rows"));
    ASSERT_GE(all.size(), 13U);
    EXPECT_EQ(occurrences(compile(all).ptx, ".entry"), all.size());
}

// Each compiles to 6666 under nvcc. With a part lost or moved, it fails or gives another number.
TEST(Extract, NamesMeanWhatTheyDoInTheFile) {
    const std::string filter = R"(constexpr int gain = 1111;
namespace app {
namespace filter { constexpr int gain = 3333; __device__ int twice(int v) { return 2 * v; } }
namespace brief = filter;
namespace unused { void on_host(); }
KERNEL
})";
    const std::string fx = R"(__device__ float twice(float v) { return 0; }
namespace other { namespace fx {} }
namespace lib { namespace fx { __device__ int twice(int v) { return 2 * v; } } }
)";
    const std::vector<std::pair<std::string, const char*>> cases{
        {filter, "using namespace filter; using namespace unused; *out = twice(gain);"},
        {filter, "using namespace brief; *out = twice(gain);"},
        {filter, "namespace own = app::filter; using namespace own; *out = twice(gain);"},
        {fx + "namespace l = lib; using namespace l::fx; KERNEL", "*out = twice(3333);"},
        {fx + "using namespace lib; using namespace fx; KERNEL", "*out = twice(3333);"},
        {fx + "namespace api { using namespace lib::fx; } KERNEL", "*out = api::twice(3333);"},
        {"namespace early {} using namespace early; namespace early { const int total = 6666; } KERNEL",
         "*out = total;"},
        {"__device__ int pick(float); KERNEL __device__ int pick(float) { return 6666; }\n"
         "__device__ int pick(int) { return 1; }",
         "*out = pick(1);"},
        {"template <class T> __device__ int pick(T) { return 1; } __device__ int pick(float2) { return 6666; "
         "}\n"
         "__device__ int pick(double2) { return 2; }\n#include <cuComplex.h>\nKERNEL",
         "*out = pick(cuComplex{});"},
        {"template <class T> __device__ int pick(T) { return 6666; } KERNEL __device__ int pick(int) { "
         "return 1; }",
         "*out = pick(1);"},
        {"struct Late {}; __device__ int pick(...) { return 1; }\n"
         "template <class T> __device__ int ask(T of) { return pick(of); } KERNEL\n"
         "__device__ int pick(Late) { return 6666; }",
         "*out = ask(Late());"},
        {"struct V { int x; friend __device__ V operator*(V, int); };\n"
         "__device__ V operator*(V v, int by) { return {v.x * by}; } KERNEL __device__ V operator*(V v, V) { "
         "return v; }",
         "*out = (V{3333} * 2).x;"},
        {"struct Op {}; template <class T, bool> struct Of { enum { value = 1 }; };\n"
         "template <class Op> struct Of<Op, true> { enum { value = 6666 }; }; KERNEL",
         "*out = Of<int, true>::value;"},
        {"template <class T> struct Box { __device__ Box(T) {} T held; }; Box(int) -> Box<char>; KERNEL",
         "*out = 6666 / sizeof(Box(1));"},
        {"template <class T> struct Box { __device__ T get() { return 1; } }; using Ints = Box<int>;\n"
         "template <> __device__ int Ints::get() { return 6666; } KERNEL",
         "*out = Ints().get();"}};
    for (auto [text, body] : cases) {
        text.replace(text.find("KERNEL"), 6, fmt::format("\n__global__ void k(int* out) {{ {} }}\n", body));
        const Unit unit = unit_from_text(text);
        const Compiled compiled = compile({{"original", unit}, {"tuned", unit}});
        EXPECT_EQ(occurrences(compiled.ptx, ", 6666;"), 2) << text << compiled.errors;
    }
}

TEST(Extract, LeavesOutHostCodeAndWhatIsUnused) {
    const Unit unit = sample("particles.cu", "integrate");
    EXPECT_EQ(compile({{"only", unit}}).errors, "");
    for (const char* gone :
         {"main", "decoy", "never_called", "other", "Unused", "cout", "instances", "int2", "float4",
          "read_limit", "boundary_in_use", "iostream", "thrust", "opening comment", "#if"})
        EXPECT_THAT(text_of(unit), Not(HasSubstr(gone)));
    EXPECT_THAT(unit.parameter_names(), ElementsAre("bodies", "count", "box", "history", "arg4", "limit"));
    EXPECT_THAT(unit.missing_includes(), ElementsAre("helper_cuda.h"));
}

TEST(Extract, SeesThroughMacros) {
    const Unit unit = sample("generated.cu", "sum_float");
    EXPECT_THAT(compile({{"only", unit}}).ptx, HasSubstr("ld.global.nc"));
    EXPECT_THAT(text_of(unit),
                AllOf(HasSubstr("// Reads through the cache.\n"), HasSubstr("return FETCH(p);"),
                      Not(HasSubstr("scale_8")), Not(HasSubstr("sum_double")), Not(HasSubstr("launch"))));
    EXPECT_THAT(member_names(unit, "lib::v2::Packed"), ElementsAre("tag", "id", "weight"));
}

TEST(Extract, SurvivesBrokenHostCode) {
    EXPECT_EQ(compile({{"only", sample("broken_host.cu", "image::blur")}}).errors, "");
    EXPECT_THAT([] { sample("broken_host.cu", "unfinished"); },
                refuses_with("broken_host.cu:38: the brackets"));
}

TEST(Extract, KeepsOnlyTheToolkitHeadersInUse) {
    EXPECT_THAT(text_of(sample("toolkit.cu", "plain")),
                AllOf(Not(HasSubstr("#include")), Not(HasSubstr("nvcuda"))));
    const std::vector<NamedUnit> units{{"a", sample("toolkit.cu", "complex")},
                                       {"b", sample("toolkit.cu", "groups")}};
    EXPECT_EQ(compile(units).errors, "");
    EXPECT_THAT(Program(units).text(), AllOf(Not(HasSubstr("cub/")), Not(HasSubstr("curand"))));
}

TEST(Extract, TakesOnlyThePartsOfCubThatAreNamed) {
    const auto unit_with = [](std::string_view body) {
        return unit_from_text("#include <cub/cub.cuh>\n__global__ void k() {" + std::string(body) + "}");
    };
    const Unit parts = unit_with("using A = cub::WarpScan<int>; auto how = cub::BLOCK_LOAD_DIRECT;");
    EXPECT_THAT(text_of(parts),
                AllOf(HasSubstr("<cub/warp/warp_scan.cuh>"), HasSubstr("<cub/block/block_load.cuh>"),
                      Not(HasSubstr("cub/cub.cuh"))));
    EXPECT_EQ(why_nvcc(parts), "");
    for (const char* more : {"cub::Log2<8> log;", "using namespace cub;"})
        EXPECT_THAT(why_nvcc(unit_with(std::string("using A = cub::WarpScan<int>;") + more)),
                    HasSubstr("cub/cub.cuh"));
}

TEST(Extract, KeepsADirectiveThatFindsOneOfCubsFunctions) {
    EXPECT_THAT(
        text_of(unit_from_text("#include <cub/cub.cuh>\nusing namespace cub;\n"
                               "__global__ void k(float* x) { float v[4]; LoadDirectBlocked(0, x, v); }")),
        AllOf(HasSubstr("using namespace cub;"), HasSubstr("<cub/cub.cuh>")));
}

TEST(Extract, KeepsTheUsersTextWithoutDeadBranches) {
    const Unit unit = unit_from_text(
        "// Far above.\n\n// Adds one.\n__global__ void k(int* p) {  // in place\n"
        "    // The slow way.\n#if !FAST\n    slow(p);\n#else\n    ++*p;  /* quick */\n"
        "#endif\n}\n",
        "k", {{"FAST", "1"}});
    EXPECT_EQ(text_of(unit),
              "namespace only {\n\n// Adds one.\n__global__ void k(int* p) {  // in place\n"
              "    ++*p;  /* quick */\n}\n\n}  // namespace only\n\n");
}

TEST(Extract, ALocalHidesAGlobalOnlyWithinItsBlock) {
    const Unit unit = unit_from_text(
        "const int a = 1, unused_a = 0; const int b = 2; const int c = 3;\n"
        "__global__ void k(int* p, int c) { for (int a = 0; a < c; a++) { int b = a; } *p = a * b; }");
    EXPECT_EQ(compile({{"only", unit}}).errors, "");
    EXPECT_THAT(text_of(unit), Not(HasSubstr("c = 3")));
}

TEST(Extract, APointerToAMemberDeclaresItsOwnName) {
    const Unit unit = unit_from_text(R"(typedef float Real;
struct Mesh { Real& at(int); };
typedef Real& (Mesh::*OnHost)(int);
struct Gain { __device__ Real twice(Real v) const { return 2 * v; } };
typedef Real (Gain::*const Step)(Real) const;
__global__ void k(Real* out) { Step step = &Gain::twice; *out = (Gain().*step)(*out); })");
    EXPECT_EQ(compile({{"only", unit}}).errors, "");
    EXPECT_THAT(text_of(unit), Not(HasSubstr("Mesh")));
}

TEST(Extract, AnOverloadBelowTheKernelStaysOutOfIt) {
    const Unit unit = unit_from_text(
        "__device__ char f(double) { return 0; }\n"
        "__global__ void k() { static_assert(sizeof(f(1)) == 1, \"\"); }\n"
        "__device__ int f(int) { return 0; }");
    EXPECT_EQ(compile({{"only", unit}}).errors, "");
}

TEST(Extract, ASpecialisationThatCannotCompileIsAnErrorAndNotSkipped) {
    const Unit unit = unit_from_text(
        "template <int> struct Size { static constexpr int value = 0; };\n"
        "template <> struct Size<1> : std::no_such_trait<int> {};\n"
        "__global__ void k(int* p) { *p = Size<1>::value; }");
    EXPECT_THAT(compile({{"only", unit}}).errors, HasSubstr("app.cu:2: error"));
}

TEST(Extract, KeepsATrailingReturnTypeButNotWhatIsNamedLikeAMember) {
    const Unit unit = unit_from_text(
        "struct Ray { int depth; };\nconstexpr int depth = 9;\n"
        "__device__ auto cast() -> Ray { return {}; }\n"
        "__global__ void k(int* p) { *p = cast().depth; }");
    EXPECT_EQ(compile({{"only", unit}}).errors, "");
    EXPECT_THAT(text_of(unit), Not(HasSubstr("depth = 9")));
}

TEST(Extract, NamesTheKernelsThatThereAre) {
    const char* text =
        "namespace a { __global__ void k() {} } namespace b { __global__ void k() {} }\n"
        "__global__ void declared(); // __global__ void commented() {}\n";
    EXPECT_THAT([&] { unit_from_text(text, "declared"); },
                refuses_with("app.cu: there is no kernel 'declared'; it defines a::k, b::k"));
    EXPECT_THAT([&] { unit_from_text(text, "k"); }, refuses_with("'k' needs its namespace"));
    EXPECT_THAT([&] { unit_from_text(text, "a::k; evil()"); }, refuses_with("is not a C++ name"));
    EXPECT_EQ(Program({{"u", unit_from_text(text, "b::k")}}).qualify("u", "b::k"), "u::b::k");
}

TEST(Extract, FurtherRootsAreKept) {
    const SourceFiles files(project_file("tests/source/files/particles.cu"), {});
    EXPECT_THAT(text_of(extract(files, {.roots = {"other", "Body"}})), HasSubstr("} Body;"));
    EXPECT_THAT(text_of(extract(files, {.roots = {"other"}})), Not(HasSubstr("Body")));
}

TEST(Unit, FingerprintFollowsTheCodeAlone) {
    const auto fingerprint = [](const char* text, const char* a = "1", const char* root = "k<1>") {
        return unit_from_text(text, root, {{"A", a}}).fingerprint();
    };
    const char* text = "template <int> __global__ void k(int* p) { *p = A; }";
    EXPECT_EQ(fingerprint(text),
              fingerprint("template<int>\n__global__ void k(int *p){*p=A;/* A */}\nint host;"));
    EXPECT_NE(fingerprint(text), fingerprint(text, "2"));
    EXPECT_NE(fingerprint(text, "1", "k<A>"), fingerprint(text, "1", "k<2>"));
}

TEST(Unit, KeepsOneDeclarationOfAnExternVariable) {
    const Unit unit = unit_from_text(R"(
        extern __constant__ float moved[];
        extern __constant__ float stays[2];
        __global__ void k(float* out) { *out = moved[1] + stays[1]; }
        constexpr int two = 2;
        __constant__ float moved[2] = {1, 2};
        __constant__ float stays[two] = {3, 4};)");
    std::vector<std::string> variables;
    for (const Declaration& declaration : unit.declarations())
        if (declaration.kind == DeclarationKind::variable) variables.push_back(spell(declaration.expanded));
    EXPECT_THAT(variables,
                ElementsAre("__constant__ float moved[2] = {1, 2};", "extern __constant__ float stays[2];"));
}

TEST(Unit, ListsDataMembers) {
    const Unit unit = unit_from_text(R"(
        namespace dsp {
        struct Base { int id; static int count; __device__ int f() const { return 0; } };
        class Order : public Base { public: float a[2][3], *b = nullptr; enum Kind { X } kind; union { int i; float x; };
                                    struct Inner { char c; }; void (*callback)(int); using T = int; Inner inner{1}; };
        }
        template <class T> struct Pair { T first, second; };
        template <> struct Pair<char> { short both; };
        typedef struct { int low : 4; } Bits;
        typedef struct { alignas(8) int plain; } Plain;
        class Shut : dsp::Base { int own; public: int open; };
        __global__ void k(dsp::Order, Pair<float>, Bits, Plain, Shut) {})");
    EXPECT_THAT(member_names(unit, "dsp::Order"),
                ElementsAre("id", "a", "b", "kind", "i", "x", "callback", "inner"));
    EXPECT_THAT(member_names(unit, "dsp::Order::Inner"), ElementsAre("c"));
    EXPECT_THAT(member_names(unit, "Pair<float>"), ElementsAre("first", "second"));
    EXPECT_THAT(member_names(unit, "Pair<char>"), ElementsAre("both"));
    EXPECT_THAT(member_names(unit, "v12::Plain"), ElementsAre("plain"));
    EXPECT_THAT(member_names(unit, "Bits"), ElementsAre("..."));
    EXPECT_THAT(member_names(unit, "float4"), ElementsAre("..."));
    EXPECT_THAT(member_names(unit, "Shut"), ElementsAre("-id", "-own", "open"));
}

TEST(Unit, ExposesTheKernelsParts) {
    const Unit unit = unit_from_text(
        "#define N 4\n"
        "template <class T, int = 2>\n__global__ void __launch_bounds__(N) k(const T* in, "
        "unsigned long, struct S*, Pair<int, T> both) { f(N); }",
        "k<int>");
    const KernelParts parts = unit.kernel_parts();
    EXPECT_EQ(spell(parts.template_header), "template <class T, int unnamed_2 = 2>");
    ASSERT_EQ(parts.template_parameters.size(), 2U);
    EXPECT_EQ(parts.template_parameters[0].name->text(), "T");
    EXPECT_EQ(spell(parts.specifiers), "__global__ void __launch_bounds__(4)");
    EXPECT_THAT(unit.parameter_names(), ElementsAre("in", "arg1", "arg2", "both"));
    EXPECT_EQ(spell(parts.body), "{ f(4); }");
    EXPECT_EQ(spell(parts.written_body), "{ f(N); }");
    EXPECT_THAT(unit.choices(), IsEmpty());
}

TEST(Unit, TakesAnEditedKernel) {
    const Unit original = unit_from_text(
        "namespace dsp {\n__device__ float f(float x) { return x * load; }\n"
        "__global__ void k(const float* in, float* out) {\n"
        "    out[0] = f(in[0]) + load + EXTRA;\n}\n}",
        "k", {{"load", "2"}, {"EXTRA", "oops"}});
    const auto rewritten = [&](std::string_view declarations) {
        Listing code;
        code.add(declarations)
            .add("__device__ void body(warptune::Input<float, warptune::cs> in, float* out)");
        code.add(original.kernel_parts().written_body);
        code.add(
            "__global__ void fast(const float* in, float* out) { body({in}, out + "
            "int(warptune::cs::load(in))); }\n");
        return original.with_kernel(code, "dsp::fast");
    };
    const Unit good = rewritten("constexpr int oops = 1;\n");
    EXPECT_THAT(compile({{"tuned", good}}).ptx, HasSubstr("ld.global.cs.nc"));
    EXPECT_THAT(text_of(good),
                AllOf(HasSubstr("+ EXTRA;"), Not(HasSubstr("void k(")), Not(HasSubstr("struct texture"))));
    EXPECT_THAT(good.used_macros(), ElementsAre("EXTRA", "load"));
    EXPECT_THAT(compile({{"tuned", rewritten("")}}).errors, HasSubstr("app.cu:4: error"));
}

}  // namespace
}  // namespace warptune::testing
