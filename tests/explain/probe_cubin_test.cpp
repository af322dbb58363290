// NVRTC makes a cubin of the instrumented PTX. check_boards.sh runs these with older releases too.
#include "tests/explain/explain_test.hpp"
#include "tuner/compile/assemble.hpp"
#include "tuner/device/probe.hpp"
#include "tuner/device/stochastic.hpp"
#include "tuner/explain/instrument.hpp"

namespace warptune::testing {
namespace {

class ProbeCubin : public ::testing::Test {
protected:
    void SetUp() override {
        unsetenv("WARPTUNE_PTX_ONLY");
        compiler = open_nvrtc();
        if (!compiler->info().makes_cubin) GTEST_SKIP() << "this NVRTC makes no machine code";
    }

    std::unique_ptr<Compiler> compiler;
};

TEST_F(ProbeCubin, HasTheKernelAndThePlan) {
    const int arch = default_arch(compiler->info());
    for (const char* name : {"indexed_add", "lookup", "orders", "strided_sum", "volume_bump"}) {
        const Original original = Generator(slow_case(name, {}), target_for(arch), *compiler).examined();
        const std::string& symbol = original.kernel.entry.symbol;
        const std::string cubin = assemble(*compiler, instrument(original.facts.ptx, symbol, 256).ptx, arch);
        EXPECT_TRUE(cubin.starts_with("\177ELF")) << name;
        EXPECT_NE(cubin.find(".text." + symbol + '\0'), std::string::npos) << name;
        EXPECT_NE(cubin.find(std::string(probe_plan_symbol) + '\0'), std::string::npos) << name;
    }
}

TEST_F(ProbeCubin, SoHasTheCopyThatRoundsAtRandom) {
    const int arch = default_arch(compiler->info());
    const Original original = Generator(slow_case("indexed_add", {}), target_for(arch), *compiler).examined();
    const std::string ptx = with_stochastic_rounding(original.facts.ptx, original.kernel.entry.symbol, 256);
    EXPECT_NE(assemble(*compiler, ptx, arch).find(std::string(stochastic_plan_symbol) + '\0'),
              std::string::npos);
}

TEST_F(ProbeCubin, BadPtxGivesTheAssemblersReason) {
    const auto assemble_bad = [&] {
        assemble(*compiler, ".address_size 64\n.entry k() { bra nowhere; }", default_arch(compiler->info()));
    };
    EXPECT_THAT(assemble_bad, ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("nowhere")));
}

}  // namespace
}  // namespace warptune::testing
