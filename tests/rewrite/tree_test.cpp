// The knobs that the syntax tree brings to helpers, offsets, casts and fields, and the code that they must
// leave.
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

class Tree : public ::testing::Test {
protected:
    void SetUp() override {
        if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    }
};

// The expressions that the variant reads with a hint.
std::vector<std::string> hinted_reads(const Variant& variant) {
    Derived::compile(variant);
    const std::string text = Derived::text(variant);
    const std::string opening = "warptune::read<warptune::cs>(";
    std::vector<std::string> reads;
    for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
        std::size_t end = at += opening.size();
        for (int depth = 1; depth > 0; end++) depth += (text[end] == '(') - (text[end] == ')');
        reads.push_back(text.substr(at, end - 1 - at));
    }
    return reads;
}

TEST_F(Tree, FollowsAPointerThroughOffsetsCastsStructsAndCalls) {
    const Derived derived(R"(#define AT(p, k) p[k]
template <class T> struct Rows { T* data; int width; __device__ T& operator[](int k) const { return data[k]; }
    __device__ T at(int y, int x) const { return data[y * width + x] + last(); }
    __device__ T last() const { return this->data[511]; } };
__host__ __device__ inline float second(const float* p);
namespace util { template <class T> __device__ T first(const T* p) { return *p; } }
__device__ float twice(const float& v) { return 2 * v; }
__global__ void k(float* in, float* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float* row = in + i % 8 * 64;
    const Rows<float> rows{in, 64};
    float local[2] = {1, 2};
    const float4 wide = reinterpret_cast<const float4*>(in)[i % 128];
    float sum = row[3] + wide.y + util::first(row) + util::first(local) + util::first(out + i) + second(in);
    for (const float* p = row; p != row + 4; ++p) sum += p[1];
    out[i] = sum + AT(row, 5) + twice(in[7]) + rows[9] + rows.at(1, 2) + (n ? row[6] : local[1]);
}
__host__ __device__ inline float second(const float* p) { return p[2]; })");
    EXPECT_THAT(
        hinted_reads(derived.variant({{"load.in", "cs"}})),
        UnorderedElementsAre("reinterpret_cast<const float4*>(in)[i % 128]", "row[3]", "*p", "p[2]", "p[1]",
                             "row[5]", "v", "rows[9]", "warptune_self.data[y * warptune_self.width + x]",
                             "(&warptune_self)->data[511]", "row[6]"));
    const Variant textured = derived.variant({{"load.in", "texture"}});
    EXPECT_THAT(Derived::compile(textured).ptx, AllOf(HasSubstr("tex.1d"), HasSubstr("ld.global")));
    EXPECT_THAT(Derived::text(textured), HasSubstr("util::first(local)"));
    EXPECT_THAT(derived.notes(), HasSubstr("transposing for 'in': not all of its reads can be redirected"));
}

TEST_F(Tree, LeavesEachReadThatCouldBeOfOtherMemory) {
    const Derived derived(R"(struct Holder { const float* p; };
struct Swapper { const float* p; __device__ Swapper(const float*, const float* q) : p(q) {} };
struct Base { const float* p; __device__ void set(const float* q) { p = q; } };
struct Child : Base {};
union Either { const float* p; const int* q; };
__device__ const float* kept;
__device__ void point(const float** p, const float* q) { *p = q; }
__device__ void bind(const float*& p, const float* q) { p = q; }
__device__ const float* deep(const float* p, const float* q, int n) { return n ? deep(q, p, n - 1) : p; }
template <class... P> __device__ float all(P... p) { return (p[0] + ...); }
__global__ void k(const float* in, float* out, int n) {
    __shared__ float tile[4];
    float sum = *(in + 1);
    const float* a = n ? in : out; sum += a[0];
    const float* b = in; if (n > 1) b = tile; sum += b[0];
    const float* c = in; point(&c, out); sum += c[0];
    const float* d = in; bind(d, out); sum += d[0];
    const float* e = in; [&] { e = out; }(); sum += e[0];
    const float* f = in; [&](auto q) { f = q; }(out); sum += f[0];
    const float* g = in; memcpy(&g, &out, sizeof g); sum += g[0];
    const float* h = in; asm("mov.b64 %0, %1;" : "=l"(h) : "l"(out)); sum += h[0];
    Holder i{in}, j{out}; i = j; sum += i.p[0];
    sum += Swapper(in, out).p[0] + deep(in, out, n)[0] + all(out, in);
    Child l; l.p = in; l.set(out); sum += l.p[0];
    Either m; m.p = in; m.q = (const int*)out; sum += m.p[0];
    const float* o[2] = {in, out}; sum += o[n & 1][0];
    Holder p{in}; auto& [q] = p; q = out; sum += p.p[0];
    const float* r = in; switch (r = out; n) { default: break; } sum += r[0];
    const float* s = in; [ps = &s](const float* q) { *ps = q; }(out); sum += s[0];
    const float* t[1] = {in}; for (auto& one : t) one = out; sum += t[0][0];
    const float& u = in[2]; sum += [=] { return u; }();
    const float* v = in; (n ? v : a) = out; sum += v[0];
    const float* w = in; reinterpret_cast<size_t&>(w) = (size_t)out; sum += w[0];
    const double& x = in[3]; sum += x;
    out[threadIdx.x + 8] = sum;
})");
    ASSERT_TRUE(derived.has("load.in")) << derived.notes();
    EXPECT_THAT(hinted_reads(derived.variant({{"load.in", "cs"}})),
                UnorderedElementsAre("*(in + 1)", "in[3]"));
}

TEST_F(Tree, TakesAParameterThatIsDeclaredAsAnArrayForThePointerThatItIs) {
    const std::string kernel = R"(
__device__ float either(const float* p, Pair q, int n) { return (n ? p : q + 1)[0]; }
__device__ float grid(const float rows[][8], const float p[4]) { return rows[1][2] + p[3]; }
__global__ void k(float in[], float* out, int n) {
    const float local[2] = {1, 2};
    out[threadIdx.x] = either(in, local, n) + grid((const float(*)[8])in, in) + *in;
})";
    std::string spelt_out = kernel;
    spelt_out.replace(spelt_out.find("Pair q"), 6, "const float q[]");
    const Derived derived(spelt_out);
    ASSERT_TRUE(derived.has("load.in")) << derived.notes();
    EXPECT_THAT(hinted_reads(derived.variant({{"load.in", "cs"}})),
                UnorderedElementsAre("rows[1][2]", "p[3]", "*in"));
    EXPECT_FALSE(Derived("typedef const float Pair[2];" + kernel).has("load.in"));
}

TEST_F(Tree, CopiesOnlyHelpersWhoseCopiesDoTheSame) {
    const Derived derived(R"(struct Late { float s;
    __device__ float get(const float* p) { auto now = [=] { return s; }; s = p[0]; return now(); } };
class Closed { float w = 2; public: float v = 3;
    __device__ float hidden(const float* p) const { return w * p[1]; }
    __device__ float open(const float* p) const { return v * p[2]; } };
struct Step { int by; __device__ float at(const float* p, int k) const { return p[by + k]; } };
__device__ float last(const float* p, const unsigned* q) {
    static const unsigned int* kept; if (q) kept = q; return p[3] + *kept; }
__device__ float table(const float* p, int n) { const static float w[2][1] = {{1}, {2}}; return w[n & 1][0] * p[4]; }
__device__ float tight(const float* p) { return*p; }
__global__ void k(float* in, float* out, int n) {
    Late late{1};
    const Closed closed;
    const Step steps[2] = {{1}, {2}};
    int i = 0;
    float sum = steps[i].at(in, i++);
    sum += late.get(in) + closed.hidden(in) + closed.open(in) + last(in, nullptr) + table(in, n) + tight(in);
    out[threadIdx.x] = sum;
})");
    ASSERT_TRUE(derived.has("load.in")) << derived.notes();
    EXPECT_THAT(hinted_reads(derived.variant({{"load.in", "cs"}})),
                UnorderedElementsAre("p[2]", "p[4]", "*p"));
}

TEST_F(Tree, ReadsWithoutATypesAssignmentAndTransposesOnlyWhereTheAddressIsUnseen) {
    const Derived derived(R"(struct Cell { float a, b; __device__ void operator=(const Cell&) { __trap(); } };
__global__ void k(const float* x, const float* y, const float* z, const float* w, size_t* out) {
    const Cell cell = reinterpret_cast<const Cell*>(w)[threadIdx.x];
    float sum = cell.b + *(y + 1) + *(z + 2) + (y == w);
    for (const float* p = x; x && p != x + 4; p++) sum += *p * (p - x);
    out[threadIdx.x] = sum + reinterpret_cast<size_t>(z) % 32;
})",
                          R"toml(launch = { grid = [1], block = [32] }
[args]
x = { shape = [8, 8], fill = 1 }
y = { shape = [8, 8], fill = 1 }
z = { shape = [8, 8], fill = 1 }
w = { shape = [64], fill = 1 }
out = { shape = [32] })toml");
    EXPECT_THAT(derived.notes(), AllOf(HasSubstr("transposing for 'y': the kernel may use its address"),
                                       HasSubstr("transposing for 'z': the kernel may use its address")));
    ASSERT_TRUE(derived.has("layout.x") && derived.has("load.w")) << derived.notes();
    EXPECT_THAT(Derived::compile(derived.variant({{"load.w", "cs"}, {"layout.x", "transposed"}})).ptx,
                AllOf(HasSubstr("ld.global.cs"), Not(HasSubstr("trap;")), Not(HasSubstr(".local"))));
}

TEST_F(Tree, GivesAStructsPointersEveryLoadAndALayout) {
    const Derived derived(R"(struct Cell { float a, b; };
struct View { int width; const Cell* cells; const float* scale; float* out; };
__device__ float both(const Cell* cell) { return cell->a + cell[1].b; }
__global__ void k(const View view) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    view.out[i] = both(view.cells + i) * view.scale[i % 4];
})",
                          R"toml(launch = { grid = [4], block = [96] }
[args.view]
width = 64
cells = { shape = [8, 64], fill = 1 }
scale = { shape = [4], fill = 2 }
out = { shape = [384] })toml");
    EXPECT_THAT(hinted_reads(derived.variant({{"load.view.cells", "cs"}})),
                UnorderedElementsAre("cell->a", "cell[1].b"));
    const Variant variant = derived.variant(
        {{"layout.view.cells", "transposed"}, {"load.view.cells", "texture"}, {"load.view.scale", "shared"}});
    EXPECT_THAT(Derived::text(variant),
                HasSubstr("view_cells_reader.at(cell)->a + view_cells_reader(cell[1]).b"));
    EXPECT_EQ(derived.breach(variant), "");
    EXPECT_THAT(Derived::compile(derived.variant({{"args.aligned", true}})).ptx, HasSubstr("ld.global"));
}

TEST_F(Tree, HandsTheThreadsPlaceToHelpersAndToCooperativeGroups) {
    const Derived derived(R"(#include <cooperative_groups.h>
namespace cg = cooperative_groups;
__device__ int lane(void) { return threadIdx.x; }
struct Place { static __device__ int global() { return blockIdx.x * blockDim.x + lane(); } };
__global__ void k(float* in, float* out, int n) {
    const cg::grid_group grid = cg::this_grid();
    for (size_t i = grid.thread_rank(); i < n; i += cg::this_grid().size())
        out[i] = in[Place::global()] + cg::this_thread_block().thread_index().x;
})");
    ASSERT_TRUE(derived.has("block.x")) << derived.notes();
    const Variant variant = derived.variant({{"block.x", 256}, {"items.count", 2}});
    EXPECT_THAT(Derived::text(variant), AllOf(HasSubstr("lane_tuned(const uint3& threadIdx)"),
                                              HasSubstr("global_tuned(threadIdx, blockIdx, blockDim)")));
    EXPECT_THAT(Derived::compile(variant).ptx, Not(ContainsRegex("%ntid|%nctaid.x")));
}

TEST_F(Tree, KeepsThreadsThatAHelperCouldStillSee) {
    const std::pair<const char*, const char*> cases[] = {
        {"struct Id { int v; __device__ Id() : v(threadIdx.x) {} }; __device__ int id() { return Id().v; }",
         "code outside the kernel's body reads %tid.x"},
        {"__device__ int own() { return threadIdx.x; } __device__ int id() { uint3 threadIdx{}; return own() "
         "+ threadIdx.x; }",
         "a parameter or variable is called threadIdx"},
        {"namespace own { __device__ uint3 blockDim{1, 1, 1}; __device__ int id() { return blockDim.x; } } "
         "using "
         "own::id;",
         "a parameter or variable is called blockDim"},
        {"__device__ int id() { static int calls; calls = 1; return threadIdx.x; }",
         "id (k.cu:1) has a static"}};
    for (const auto& [helper, note] : cases) {
        const Derived derived(fmt::format(
            "{}\n__global__ void k(float* in, float* out, int n) {{ out[id()] = in[n]; }}", helper));
        EXPECT_FALSE(derived.has("block.x")) << helper;
        EXPECT_THAT(derived.notes(), HasSubstr(note));
    }
}

TEST_F(Tree, UnrollsLoopsInMacrosAndHelpersAndUnderPragmas) {
    const Derived derived(R"(#define EACH(j, n) for (int j = 0; j < (n); j++)
#define ONCE(statement) do { statement; } while (0)
__device__ float linear(const float* p, int n) {
    float sum = 0;
#pragma unroll 2
    while (n--) sum += p[n];
    return sum;
}
__global__ void k(float* in, float* out, int n) {
    float sum = linear(in, n);
    EACH(j, n) ONCE(sum *= in[j]);
    _Pragma("unroll 1") for (int j = 0; j < n; j++) sum -= in[j];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
})");
    EXPECT_FALSE(derived.has("unroll.line11_2"));
    const Variant variant =
        derived.variant({{"unroll.linear.loop1", 8}, {"unroll.line11", 4}, {"unroll.line12", 16}});
    EXPECT_THAT(Derived::text(variant),
                AllOf(ContainsRegex("#pragma unroll 8\n +while"), ContainsRegex("#pragma unroll 4\n +for"),
                      ContainsRegex("#pragma unroll 16\n +for"), Not(HasSubstr("unroll 2")),
                      Not(HasSubstr("_Pragma"))));
    Derived::compile(variant);
}

TEST_F(Tree, SeesAWriteThatIsUndoneThoughThePtxHasNone) {
    for (const char* change :
         {"in[i] = to;", "put(in + i, to);", "memcpy(in + i, &to, 4);", "*Row{in + i}.at = to;"}) {
        const Derived derived(fmt::format(R"(
struct Row {{ float* at; int step = 1; }};
__device__ void put(float* at, float value) {{ *at = value; }}
__global__ void k(float* in, float* out, int n) {{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float old = in[i];
    float to = old + n;
    {0}
    const float cost = in[i] * in[i];
    to = old;
    {0}
    out[i] = cost;
}})",
                                          change));
        EXPECT_FALSE(derived.has("load.in")) << change;
        if (derived.has("items.wide")) {
            const Variant wide =
                derived.variant({{"items.wide", true}, {"items.adjacent", true}, {"items.count", 4}});
            EXPECT_THAT(Derived::text(wide), Not(HasSubstr("in_window"))) << change;
        }
        EXPECT_THAT(derived.notes(), HasSubstr("its source may write it")) << change;
    }
}

TEST_F(Tree, LeavesATableThatALocalHides) {
    const Derived derived(R"(__constant__ float curve[8] = {3, 5, 7};
__global__ void k(float* in, float* out, int n) {
    __shared__ float curve[8];
    if (threadIdx.x < 8) curve[threadIdx.x] = ::curve[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = in[threadIdx.x] * curve[n & 7];
})");
    EXPECT_FALSE(derived.has("table.curve"));
    EXPECT_THAT(derived.notes(), HasSubstr("a local variable has its name"));
}

TEST_F(Tree, IsReadWhereTheKernelIsNamedWithoutItsNamespaces) {
    const std::string source = R"(namespace outer { namespace { namespace inner {
struct Twice { static constexpr int factor = 2; };
template <class By> __global__ void k(float* in, float* out, int n) {
    const float* row = in + threadIdx.x;
    out[blockIdx.x * blockDim.x + threadIdx.x] = *row * By::factor;
}
}}})";
    for (const char* name :
         {"k<Twice>", "inner::k<inner::Twice>", "::outer::inner::k<outer::inner::Twice>"}) {
        const Derived derived(source, fmt::format("kernel = '{}'{}", name, plain_call));
        EXPECT_TRUE(derived.has("load.in")) << name << derived.notes();
    }
}

TEST_F(Tree, IsReadOfAKernelThatUsesAVariableTemplate) {
    const Derived derived(R"(template <class T> __constant__ T taps[4] = {1, 2, 3, 4};
template <class T> __global__ void k(T* in, T* out, int n) {
    const T* row = in + threadIdx.x;
    out[blockIdx.x * blockDim.x + threadIdx.x] = *row * taps<T>[threadIdx.x & 3];
})",
                          fmt::format("kernel = 'k<float>'{}", plain_call));
    EXPECT_TRUE(derived.has("load.in")) << derived.notes();
}

TEST_F(Tree, ANoteSaysWhereLibclangRejectsTheKernel) {
    const Derived derived(R"(__global__ void k(float* in, float* out, int n) {
    if (n < 0) goto end;
    const float* row = in + n;
    out[threadIdx.x] = *row;
end:;
})");
    EXPECT_TRUE(derived.has("block.x") && derived.has("args.restrict"));
    EXPECT_THAT(derived.notes(), ContainsRegex("syntax tree: libclang rejects the kernel: .*jump.*k.cu:2"));

    const std::vector<std::string_view> terms(600, "n");
    const Derived deep(fmt::format("__global__ void k(float* in, float* out, int n) {{ *out = *in + ({}); }}",
                                   fmt::join(terms, " + ")));
    EXPECT_THAT(deep.notes(), HasSubstr("an expression is nested too deeply (k.cu:1)"));
}

}  // namespace
}  // namespace warptune::testing
