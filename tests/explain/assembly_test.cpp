// The test driver accepts more than a GPU's does, so ptxas judges the instrumented PTX.
#include <cstring>

#include "tests/explain/explain_test.hpp"
#include "tests/support/command.hpp"
#include "tuner/device/stochastic.hpp"
#include "tuner/explain/instrument.hpp"

namespace warptune::testing {
namespace {

class Assembly : public CommandTest {
protected:
    std::string assembled(const std::string& ptx, int arch) const {
        scratch.write("k.ptx", ptx);
        const Finished finished = run_program(std::filesystem::path(WARPTUNE_NVCC).parent_path() / "ptxas",
                                              {fmt::format("-arch=sm_{}", arch), "k.ptx", "-o", "k.cubin"});
        EXPECT_EQ(finished.status, 0) << finished.err;
        return read_bytes(scratch / "k.cubin");
    }

    static Original examined(const Problem& problem, int arch) {
        return Generator(problem, target_for(arch), ptx_compiler()).examined();
    }

    static std::string instrumented(const Original& original) {
        return instrument(original.facts.ptx, original.kernel.entry.symbol, 256).ptx;
    }
};

TEST_F(Assembly, EveryExampleAssembles) {
    const std::array archs{ptx_compiler().info().archs.front(), default_arch(ptx_compiler().info())};
    std::vector<std::filesystem::path> files;
    for (const char* folder : {"tests/cases/slow", "tests/kernels"})
        for (const auto& file : std::filesystem::directory_iterator(project_file(folder)))
            if (file.path().extension() == ".toml") files.push_back(file);
    ASSERT_GE(files.size(), 18U);
    for (const std::filesystem::path& file : files) {
        SCOPED_TRACE(file);
        const std::string ptx = instrumented(examined(original_only(file), archs.front()));
        for (const int arch : archs) assembled(ptx, arch);
    }
}

TEST_F(Assembly, SumsThatRoundAtRandomAssemble) {
    const int arch = default_arch(ptx_compiler().info());
    const Problem problem = written_problem(
        scratch, R"(
__global__ void k(const float* in, float* out, double* total) {
    __shared__ float part;
    double sum = 0;
    for (int k = 0; k < in[0]; k++) sum -= exp(0.5 * in[k]) - expf(in[k]);
    out[1] = atomicAdd(&part, in[1]) - in[2];
    atomicAdd(out, 1.0f);
    atomicAdd(total, sum);
    asm("{ .reg .pred p; setp.gt.f32 p, %1, 0f00000000; @!p red.add.f32 [%0], %1; }" : : "l"(out), "f"(in[3]));
})",
        "grid = [1], block = [32]",
        "in = { shape = [8], fill = 2 }\nout = { shape = [2], fill = 0 }\ntotal = { shape = [1], fill = 0 }");
    const Original original = examined(problem, arch);
    const std::string ptx = with_stochastic_rounding(original.facts.ptx, original.kernel.entry.symbol, 32);
    EXPECT_THAT(ptx,
                ::testing::AllOf(::testing::HasSubstr("fma.rp.f32"), ::testing::HasSubstr("fma.rp.f64")));
    assembled(ptx, arch);
}

TEST_F(Assembly, CallsAndGenericAddressesAssemble) {
    const int arch = default_arch(ptx_compiler().info());
    const Problem problem = written_problem(scratch, R"(
__device__ float fixed[2] = {1, 2};
__device__ __noinline__ float2 down(const float* from, int n) {
    return n == 0 ? make_float2(*from, fixed[1]) : make_float2(down(from + 1, n - 1).y, *from);
}
__global__ void __launch_bounds__(256) k(float* in, float* out, int n) {
    float own[4] = {1, 2, 3, 4};
    if (n < 0) printf("%d\n", n);
    asm volatile("{ .reg .pred p; setp.eq.s32 p, %1, 8; @!p st.u32 [%0+4], %1; }" ::"l"(out), "r"(n));
    *out = down(in, n).x + down(own, n).y;
})",
                                            "grid = [1], block = [1]",
                                            "in = { shape = [4], fill = 1 }\nout = { shape = [2] }\nn = 2");
    assembled(instrumented(examined(problem, arch)), arch);
}

// An instruction for sm_90 is 16 bytes, and these are the low 12 bits of a global load's.
int global_loads(const std::string& cubin) {
    constexpr unsigned load_opcode = 0x981;
    int loads = 0;
    for (std::size_t at = 0; at + 16 <= cubin.size(); at += 16) {
        std::uint16_t low = 0;
        std::memcpy(&low, cubin.data() + at, sizeof low);
        loads += (low & 0xfffU) == load_opcode;
    }
    return loads;
}

// Its threads' trip counts differ, so unrolling changes its sectors a request by a third.
TEST_F(Assembly, OrdersIsUnrolledAsItsOriginalIs) {
    if (default_arch(ptx_compiler().info()) != 90) GTEST_SKIP() << "this NVRTC has no sm_90";
    constexpr int plan_loads = 3;
    const Original original = examined(slow_case("orders", {}), 90);
    const int loads = global_loads(assembled(original.facts.ptx, 90));
    EXPECT_GE(loads, 32);
    EXPECT_EQ(global_loads(assembled(instrumented(original), 90)), loads + plan_loads);
}

}  // namespace
}  // namespace warptune::testing
