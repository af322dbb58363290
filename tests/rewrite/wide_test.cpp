// Which buffers get wide accesses, a struct of arrays or staging, and which must not.
#include "core/checks.hpp"
#include "core/text.hpp"
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Widening : public ::testing::Test {
protected:
    void SetUp() override {
        if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    }

    static std::string call_with(std::string_view buffers) {
        std::string text = "launch = { grid = [4], block = [128] }\n[args]\nn = 500\n";
        for (const std::string_view name : words_of(buffers))
            text += fmt::format("{} = {{ shape = [512], fill = 0 }}\n", name);
        return text;
    }

    static int occurrences(const std::string& ptx, const std::string& instruction) {
        int found = 0;
        for (std::size_t at = 0; (at = ptx.find(instruction, at)) != std::string::npos; at++) found++;
        return found;
    }

    static Variant wide(const Derived& derived, int items) {
        return derived.variant({{"items.wide", true}, {"items.adjacent", true}, {"items.count", items}});
    }
};

TEST_F(Widening, MovesSixteenBytesAtOnceBehindAGuard) {
    const Derived derived(R"(#include <cuda_fp16.h>
        __global__ void k(unsigned char* shade, const __half* gain, __half* out, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= n) return;
            shade[i] = 255 - shade[i];
            out[i] = __hmul(gain[i], gain[i]);
        })",
                          call_with("shade gain out"));
    const Variant variant = wide(derived, 16);
    const std::string ptx = Derived::compile(variant).ptx;
    EXPECT_EQ(occurrences(ptx, "ld.global.v4.u32"), 3) << ptx;
    EXPECT_EQ(occurrences(ptx, "st.global.v4.u32"), 3) << ptx;
    EXPECT_EQ(occurrences(ptx, ".local"), 0);
    EXPECT_EQ(derived.breach(variant), "");
    EXPECT_GT(std::ranges::count(variant.route.checks, Check::Kind::apart, &Check::kind), 0);
}

TEST_F(Widening, LeavesAloneWhatItCannotFollowOrIsNotSureToRead) {
    const std::string refused =
        "unsure after_exit by_address in_helper scattered counted by_float in_loop either other padded";
    const Derived derived(R"(
        struct alignas(8) Padded { int key; char tag; };
        __device__ void bump(int* first, int i) { first[i] += 1; }
        __global__ void k(const int* in, int* out, const int* unsure, const int* after_exit, int* by_address,
                          int* in_helper, int* scattered, int* counted, const int* by_float, const int* in_loop,
                          int* either, int* other, Padded* padded, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            int sum = in[i] > 0 ? unsure[i] : 0;
            int* next = &by_address[i];
            by_address[i] = 1;
            next[in[i] & 1] += 2;
            in_helper[i] = sum;
            bump(in_helper, i);
            scattered[i] = 1;
            sum += scattered[in[i]];
            counted[i] = 0;
            atomicAdd(&counted[i], sum);
            if (i * 0.1f + 1 < n) sum += by_float[i];
            for (int k = 0; k < in[i]; k++) sum += in_loop[i];
            either[i] = other[i] = 0;
            (n > 7 ? either : other)[i] += sum;
            padded[i] = Padded{sum, 1};
            if (sum == 9) return;
            out[i] = sum + after_exit[i];
        })",
                          call_with("in out " + refused));
    const std::string text = Derived::text(wide(derived, 4));
    EXPECT_THAT(text, HasSubstr("in_item.will_read<0>(in, i);"));
    EXPECT_THAT(text, HasSubstr("out_item.may_use<0>(out, i);"));
    for (const std::string_view name : words_of(refused))
        EXPECT_THAT(text, Not(HasSubstr(std::string(name) + "_window")));
}

TEST_F(Widening, TakesNoLocalEnumeratorForAnOuterOne) {
    const Derived derived(R"(enum { shift = 8 };
        __global__ void k(const int* in, int* out, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= n) return;
            const float value = in[i];
            if (value > 0) { enum { shift = 4 }; out[i + shift] = value; }
        })",
                          call_with("in out"));
    EXPECT_THAT(Derived::text(wide(derived, 4)), Not(HasSubstr("out_window")));
}

TEST_F(Widening, TakesNoLocalTemplateArgumentForAnOuterOne) {
    const Derived derived(R"(constexpr int shift = 4;
        template <int By> __device__ int shifted(int i) { return i + By + shift; }
        __global__ void k(const int* in, int* out, int n) {
            constexpr int shift = 2.5f * 3;
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) out[i] = in[shifted<shift>(i)];
        })",
                          call_with("in out"));
    EXPECT_THAT(Derived::text(wide(derived, 4)), Not(HasSubstr("in_window")));
}

TEST_F(Widening, RefusesAKernelWhoseChecksEndInATrap) {
    const Derived derived(R"(
        __global__ void k(const float* in, float* out, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= n) __trap();
            out[i] = in[i];
        })");
    EXPECT_FALSE(derived.has("items.wide"));
    EXPECT_THAT(derived.notes(), HasSubstr("left out wide accesses: a thread may end in a trap"));
}

TEST_F(Widening, SplitsAndStagesOnlyRecordsWhoseAccessesAreAllKnown) {
    const Derived derived(R"(
        struct Mote { float x, y, speed[3]; int kind; };
        __device__ void operator+=(Mote& mote, float step) { mote.y += step; }
        __global__ void k(Mote* motes, Mote* whole, Mote* recast, Mote* counted, Mote* in_operator, Mote* left,
                          Mote* right, Mote* kept, int n) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            motes[i].x += motes[i].speed[n & 1];
            whole[i] = whole[n];
            recast[i].x = reinterpret_cast<float*>(recast)[6 * i + 1];
            atomicAdd(&counted[i].kind, counted[i].x);
            in_operator[i] += in_operator[i].x;
            (n > 7 ? left : right)[i].x = left[i].y + right[i].y;
            float& sum = (kept[i].x += kept[i].y);
            sum *= 2;
        })",
                          call_with("motes whole recast counted in_operator left right kept"));
    EXPECT_TRUE(derived.has("layout.whole")) << derived.notes();
    EXPECT_FALSE(derived.has("stage.whole"));
    for (const std::string name : {"recast", "counted", "in_operator", "left", "right", "kept"}) {
        EXPECT_FALSE(derived.has("layout." + name)) << name;
        EXPECT_FALSE(derived.has("stage." + name)) << name;
        EXPECT_THAT(derived.notes(), HasSubstr("left out a struct of arrays for '" + name));
    }

    const Variant both = derived.variant({{"layout.motes", "arrays"}, {"stage.motes", true}});
    EXPECT_THAT(Derived::text(both),
                HasSubstr("motes_arrays(motes[i], motes_arrays.first[0].x).scalar() += "
                          "motes_staged(motes[i], motes_staged.first[0].speed[n & 1]).scalar();"));
    ASSERT_EQ(both.layouts.size(), 1U);
    EXPECT_EQ(both.layouts[0].layout.unit_bytes, 4U);
    EXPECT_EQ(derived.breach(both), "");

    const Variant tiled = derived.variant({{"layout.motes", "tiles"},
                                           {"stage.motes", true},
                                           {"staging.loads", "lu"},
                                           {"launch.carveout", "half"}});
    EXPECT_THAT(Derived::compile(tiled).ptx, HasSubstr("ld.global.lu.v4"));
    EXPECT_THAT(Derived::text(tiled), Not(HasSubstr("cp.async")));
    // Unqualified, it would find a function of the user's by its arguments.
    EXPECT_THAT(Derived::text(both), HasSubstr("warptune::copy_async(to(piece)"));
    EXPECT_EQ(tiled.route.steps[0].carveout_percent, 50);
    EXPECT_THAT(Derived::text(tiled), HasSubstr("warptune::StagedTiles<Mote, 4, "));
    ASSERT_EQ(tiled.layouts.size(), 1U);
    EXPECT_EQ(tiled.layouts[0].layout.name, "motes_tiles");
    EXPECT_EQ(occurrences(Derived::compile(tiled).ptx, "st.global"),
              occurrences(Derived::compile(both).ptx, "st.global"));
}

TEST_F(Widening, LeavesRecordsWhereACopyOfAFieldCouldBecomeAReference) {
    const Derived derived(R"(
        struct Mote { int kind, age, mass; };
        __global__ void k(Mote* motes, int n) {
            decltype(auto) age = motes[threadIdx.x].age;
            motes[threadIdx.x].mass = age += n;
        })",
                          call_with("motes"));
    EXPECT_FALSE(derived.has("layout.motes"));
    EXPECT_FALSE(derived.has("stage.motes"));
    EXPECT_THAT(derived.notes(), HasSubstr("the code uses decltype(auto)"));
}

TEST_F(Widening, StagingBesidePaddedDynamicMemoryServesTheTunedCall) {
    const Derived derived(R"(
        struct Mote { int kind, age, mass; };
        __global__ void k(const Mote* motes, int* ages) {
            extern __shared__ int turned[];
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            turned[threadIdx.x] = motes[i].age;
            __syncthreads();
            ages[i] = turned[63 - threadIdx.x];
        })",
                          R"(launch = { grid = [2], block = [64], shared_bytes = 256 }
        args = { motes = { shape = [128], fill = 0 }, ages = { shape = [128] } })");
    const Route route = derived.variant({{"stage.motes", true}, {"pad.turned", 1}}).route;
    Scope scope = derived.generator.tuned_scope();
    EXPECT_TRUE(serves(route, derived.generator.call(), scope));
    scope["launch.shared_bytes"] = 260;
    EXPECT_FALSE(serves(route, derived.generator.call(), scope));
}

TEST_F(Widening, AFieldAndAParameterWithLikeNamesAreKeptApart) {
    const Derived derived(R"(
        struct Mote { int kind, age, mass; };
        struct Cloud { const Mote* motes; };
        __global__ void k(Cloud old, const Mote* old_motes, int* ages, int n) {
            ages[threadIdx.x] = old.motes[threadIdx.x].age + old_motes[threadIdx.x].mass + n;
        })",
                          call_with("old.motes old_motes ages"));
    const Variant both = derived.variant({{"layout.old.motes", "tiles"},
                                          {"layout.old_motes", "tiles"},
                                          {"stage.old.motes", true},
                                          {"stage.old_motes", true}});
    EXPECT_EQ(derived.breach(both), "");
    EXPECT_NE(both.layouts.at(0).layout.name, both.layouts.at(1).layout.name);
}

TEST_F(Widening, KeepsAStoreOfBracesAndStagesNothingThatIsWaitedFor) {
    const Derived derived(R"(
        struct Mote { float3 speed; int kind; };
        __global__ void k(const Mote* awaited, Mote* stopped, Mote* cleared, int n) {
            asm volatile("griddepcontrol.wait;" : : : "memory");
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (awaited[i].kind == n) stopped[i].speed = {0, 0, 0};
            if (awaited[i].kind == 7) cleared[i] = {};
        })",
                          call_with("awaited stopped cleared"));
    EXPECT_THAT(derived.notes(), HasSubstr("left out staging for 'awaited': its threads signal or wait"));
    const Variant split = derived.variant({{"layout.stopped", "arrays"}, {"layout.cleared", "arrays"}});
    EXPECT_EQ(occurrences(Derived::compile(split).ptx, "st.global"), 3 + 4);
}

}  // namespace
}  // namespace warptune::testing
