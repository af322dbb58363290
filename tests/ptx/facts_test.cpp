#include "tuner/ptx/facts.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/ptx/nvrtc.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/ptx/module.hpp"

namespace warptune {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Of the only kernel in `source`.
PtxFacts facts_of(const std::string& source, std::vector<const char*> options = {}) {
    const std::string text = testing::compile(source, "compute_90", std::move(options)).ptx;
    for (const ptx::Function& function : ptx::parse_module(text).functions)
        if (function.is_entry) return analyse_ptx(text, function.name);
    throw std::runtime_error("no kernel in " + source);
}

std::vector<std::string> cooperation_of(const PtxFacts& facts) {
    std::vector<std::string> texts(facts.cooperation.size());
    std::ranges::transform(facts.cooperation, texts.begin(), &Cooperation::text);
    return texts;
}

std::string letters(const MemoryUse& use) {
    return use.written ? "w" : use.read ? "r" : "-";
}

// A letter for each word of the first `count` parameters.
std::string uses(const PtxFacts& facts, std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < count; i++)
        for (const auto& [offset, use] : facts.parameters.at(i).pointers) text += letters(use);
    return text;
}

PtxFacts facts_of_body(const std::string& body, const std::string& before = "") {
    return facts_of(before + "\n__global__ void k(float* a, float* b, long long* c, size_t n, int m) {" +
                    "int i = threadIdx.x;" + body + "}");
}

std::string uses_in(const std::string& body, const std::string& before = "") {
    return uses(facts_of_body(body, before), 3);
}

// A case's device code: what precedes its main(), less the headers that NVRTC lacks.
PtxFacts facts_of_case(const std::string& name, std::vector<const char*> options = {},
                       const std::string& after = "") {
    std::istringstream lines(testing::read_bytes(testing::project_file("tests/cases/" + name + ".cu")));
    std::string source = "typedef unsigned uint32_t;\n";
    for (std::string line; std::getline(lines, line) && !line.starts_with("int main");)
        if (!line.starts_with("#include") || line.find("cuda_fp16") != std::string::npos)
            source += line + "\n";
    return facts_of(source + after, std::move(options));
}

TEST(PtxFacts, FindsTheReadOnlyBuffersOfTheWorkloads) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"slow/lookup", "rrw"}, {"slow/indexed_add", "wrr"}, {"slow/strided_sum", "wr"},
        {"slow/orders", "w"},   {"traps/aliased", "rw"},     {"traps/block_dependent", "wr"},
        {"traps/overrun", "rw"}};
    for (const auto& [name, expected] : cases) {
        const PtxFacts facts = facts_of_case(name);
        EXPECT_EQ(uses(facts, expected.size()), expected) << name;
        EXPECT_EQ(letters(facts.unknown), "-") << name;
        EXPECT_THAT(facts.cooperation, IsEmpty()) << name;
        EXPECT_TRUE(facts.writes_anything) << name;
    }
    EXPECT_TRUE(facts_of_case("slow/volume_bump").parameters[0].pointers.at(0).written);
}

TEST(PtxFacts, SeesTheTraps) {
    EXPECT_FALSE(facts_of_case("traps/no_store").writes_anything);
    EXPECT_TRUE(facts_of_case("traps/faulty", {"-DMODE=1"}).unknown.written);
    EXPECT_THAT(facts_of_case("traps/faulty", {"-DMODE=2"}).special_registers,
                ElementsAre("clock64", "ctaid.x", "ntid.x", "tid.x"));

    const PtxFacts transpose = facts_of_case("traps/tiled_transpose");
    EXPECT_EQ(uses(transpose, 2), "wr");
    EXPECT_THAT(cooperation_of(transpose), ElementsAre("use shared memory", "meet at a barrier"));

    const PtxFacts energy =
        facts_of_case("traps/templated", {},
                      "template __global__ void dsp::energy<__half, 2>(const __half*, size_t, float*);");
    EXPECT_EQ(uses(energy, 3), "r-w");
    EXPECT_TRUE(energy.parameters[2].pointers.at(0).ordered);
    EXPECT_EQ(letters(energy.variables.at("_ZN3dsp4gainE")), "r");
    EXPECT_TRUE(energy.float_atomics);
    EXPECT_FALSE(energy.uses_atomic_results);
}

TEST(PtxFacts, IndicesAndSizesDoNotMakeABufferWritten) {
    EXPECT_EQ(uses_in("a[c[i]] = b[i];"), "wrr");
    EXPECT_EQ(uses_in("((char*)a)[c[i] + n] = b[n];"), "wrr");
    EXPECT_EQ(uses_in("a[c[i + 1] - c[i] - n] = b[i];"), "wrr");
    EXPECT_EQ(uses_in("__stcs(a + (int)b[i], 1.f);"), "wr-");
    EXPECT_EQ(uses_in("a[i + ((size_t)b & 15)] = b[i];"), "wr-");
    EXPECT_EQ(uses_in("float* p = m ? a : nullptr; if (b[i] > 0) p[i] = 1;"), "wr-");
}

TEST(PtxFacts, PrivateStoresAndPrintfWriteNothing) {
    const PtxFacts facts = facts_of_body(R"(__shared__ float s[64]; float t[64];
        for (int j = 0; j < m; j++) t[c[j]] = s[j] = a[j];
        printf("%p %f\n", b, t[n] + s[i]);)");
    EXPECT_EQ(uses(facts, 3), "rrr");
    EXPECT_FALSE(facts.writes_anything);
    EXPECT_THAT(facts.calls, ElementsAre("vprintf"));
    EXPECT_THAT(facts.variables, IsEmpty());
}

TEST(PtxFacts, FollowsPointersHoweverTheyTravel) {
    EXPECT_EQ(uses_in("(m ? a : b)[i] = c[i];"), "wwr");
    EXPECT_EQ(uses_in("for (int j = 0; j < m; j++) { a[i] = b[i + 1]; float* t = a; a = b; b = t; }"), "ww-");
    EXPECT_EQ(uses_in("float* t[8] = {a, a, b}; t[m][i] = c[i];"), "wwr");
    EXPECT_EQ(uses_in("*(float*)(((size_t)a + 255) / n * n) = b[i];"), "wr-");
    EXPECT_EQ(uses_in("((float*)__shfl_sync(~0u, (size_t)a, 0))[n] = b[i];"), "wr-");
    EXPECT_EQ(
        uses_in(R"(asm volatile("{.reg .b64 t; add.u64 t, %0, 4*2; st.f32 [t], %1;}" :: "l"(a), "f"(*b));)"),
        "wr-");
    EXPECT_EQ(uses_in("c[i] = (long long)a;"), "w-w");
    EXPECT_EQ(uses_in("volatile long long d = (char*)b - (char*)a; ((char*)a)[d] = a[i];"), "ww-");
    EXPECT_EQ(uses_in("int d = b - a; a[d + i] = 1;"), "ww-");
    EXPECT_EQ(
        uses_in("float* p; for (int j = 0; j < m; j++) ((char*)&p)[j] = ((char*)&a)[j]; *p = b[i];").at(0),
        'w');
}

TEST(PtxFacts, APointerFromMemoryMayReachAnything) {
    EXPECT_EQ(uses_in("((char*)c[i])[n] = 1;"), "www");
    EXPECT_EQ(uses_in("unsigned* h = (unsigned*)c; ((char*)((size_t)h[m] << 32 | h[i]))[n] = 1;"), "www");
    EXPECT_EQ(uses_in("(m ? a : (float*)c[i])[i] = 1;"), "www");
    EXPECT_EQ(uses_in("a[i] = *(float*)c[i];"), "wrr");

    const PtxFacts facts = facts_of_body("*p = t[i];", "__device__ int v, *p = &v; __constant__ int t[4];");
    EXPECT_EQ(letters(facts.variables.at("v")), "w");
    EXPECT_EQ(letters(facts.variables.at("t")), "r");
    EXPECT_THAT(facts_of_body("atomicExch(a, *(float*)c[i]);").variables, IsEmpty());
}

TEST(PtxFacts, TellsTheFieldsOfAStructApart) {
    const std::string view = "struct View { float* out; const float* in; size_t stride[2]; int size[2]; };";
    const auto first_two = [&](const std::string& source) {
        return uses(facts_of(view + source), 1).substr(0, 2);
    };
    EXPECT_EQ(first_two("__global__ void k(View v, int d) { v.out[v.stride[d] * v.size[d]] = *v.in; }"),
              "wr");
    EXPECT_EQ(
        first_two(R"(__device__ __noinline__ void f(View& v, int d) { v.out[v.size[d]] = v.in[v.size[0]++]; }
                           __global__ void k(View v, int d) { f(v, d); f(v, 1); })"),
        "wr");
    EXPECT_EQ(first_two(R"(__device__ __noinline__ View f(View v) { v.out = (float*)v.in; return v; }
                           __global__ void k(View v) { *f(v).out = 1; })"),
              "-w");
}

TEST(PtxFacts, CoversCalledFunctions) {
    const std::string helpers =
        R"(__device__ __noinline__ void put(float* p) { *p = threadIdx.y; __syncwarp(); }
        __device__ __noinline__ void skip(float*) {}
        __device__ int depth(float* p, int n) { return n < 2 ? *p : depth(p, n - 1) * depth(p + 1, n - 2) + 1; })";
    const PtxFacts direct = facts_of_body("put(a + (int)*b);", helpers);
    EXPECT_EQ(uses(direct, 3), "wr-");
    EXPECT_THAT(direct.special_registers, Contains("tid.y"));
    EXPECT_THAT(cooperation_of(direct), ElementsAre("meet at a barrier"));
    EXPECT_FALSE(direct.recursive);

    const PtxFacts recursive = facts_of_body("*a = depth(b, m);", helpers);
    EXPECT_EQ(uses(recursive, 3), "wr-");
    EXPECT_TRUE(recursive.recursive);

    const PtxFacts indirect = facts_of_body("(m ? put : skip)(a);", helpers);
    EXPECT_TRUE(indirect.parameters[0].pointers.at(0).written);
    EXPECT_TRUE(indirect.recursive);
    EXPECT_THAT(cooperation_of(indirect), Contains("meet at a barrier"));
}

TEST(PtxFacts, NamesEachKindOfCooperation) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"a[i] = __ballot_sync(~0u, m);", "within a warp"},
        {"a[i] = __activemask();", "within a warp"},
        {"a[i] = 1; __threadfence();", "fence"},
        {R"(asm volatile("cp.async.wait_all;");)", "asynchronously"},
        {"a[i] = __clusterRelativeBlockRank();", "clusters"},
        {"while (*(volatile float*)b == 0) {} a[i] = 1;", "wait in a loop"},
        {"for (;;) { if (atomicCAS((int*)c, 0, 1) == 0) break; a[i]++; }", "wait in a loop"},
        {"while (!ready(c)) a[i]++;", "wait in a loop"}};
    const std::string ready = "__device__ __noinline__ bool ready(volatile long long* p) { return *p; }";
    for (const auto& [body, words] : cases)
        EXPECT_THAT(cooperation_of(facts_of_body(body, ready)), ElementsAre(HasSubstr(words))) << body;
}

TEST(PtxFacts, AtomicsAndVolatileAloneAreNoCooperation) {
    const PtxFacts append =
        facts_of_body("int at = atomicAdd((int*)c, 1); if (at < m) a[at] = *(volatile float*)b;");
    EXPECT_THAT(append.cooperation, IsEmpty());
    EXPECT_TRUE(append.uses_atomic_results);
    EXPECT_FALSE(append.float_atomics);
    EXPECT_FALSE(append.parameters[0].pointers.at(0).ordered);
    EXPECT_TRUE(append.parameters[1].pointers.at(0).ordered);
    EXPECT_THAT(facts_of_body("for (volatile int j = 0; j < m; j++) atomicAdd(a, b[j]);").cooperation,
                IsEmpty());
}

}  // namespace
}  // namespace warptune
