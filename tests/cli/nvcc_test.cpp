// Kernels and options that nvcc accepts and NVRTC alone does not.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Nvcc : public TuningTest {
protected:
    // The doubling problem, with `prologue` above its kernel.
    void write_kernel(const std::string& prologue, std::string_view statement, int modes = 1) const {
        write_doubling(statement, modes);
        scratch.write("k.cu", prologue + read_bytes(scratch / "k.cu"));
    }
};

TEST_F(Nvcc, CompilesTheVariantsAndTheExportOfAKernelThatNvrtcCannot) {
    write_kernel("#include <tuple>\nstatic __constant__ int one = 1;\n",
                 "if (std::get<1>(std::make_tuple(i, MODE)) == 2 * one) return;", 3);
    const nlohmann::json result = tune({"--budget", "all"});
    EXPECT_THAT(result["notes"].dump(), HasSubstr("nvcc compiles this kernel"));
    EXPECT_EQ(fate(result, 1), "ok");
    EXPECT_THAT(fate(result, 2), HasSubstr("mismatch"));
    check_export("p");

    environment["WARPTUNE_NVCC"] = "none";
    EXPECT_THAT(refusal({"check", "p.toml"}), HasSubstr("it needs nvcc, because it uses <tuple>"));
}

TEST_F(Nvcc, ConditionsAndMathematicalOverloadsAreItsOwnUnderNvrtcToo) {
    write_kernel(
        R"(
#include <cmath>
#include <type_traits>
#if __GNUC__ < 7 || !defined(__GNUC_PATCHLEVEL__) || !defined(M_PI) || __CUDA_ARCH__ != 750 || !defined(X) || !Z
#error
#endif
#define IS(type, call) static_assert(std::is_same<decltype(call), type>::value, #call);
)",
        "IS(double, pow(1.f, 2.0)) IS(double, pow(1.f, 2)) IS(float, pow(1.f, 2.f)) IS(double, sqrt(2)) "
        "IS(double, std::fmax(1.f, 0)) IS(float, fmax(1.f, 0.f))");
    const std::string options = "-g -O1 -DY=1,Z -D=X -arch=sm_75 -Xcompiler -Wall --expt-relaxed-constexpr";
    const nlohmann::json result = json({"check", "p.toml", "--nvcc=" + options});
    EXPECT_EQ(result["compiled"], 1);
    EXPECT_EQ(result["notes"], nlohmann::json::array());
    const Finished built =
        run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC),
                    {"-DX", "-DY=1,Z", "-arch=sm_75", "--expt-relaxed-constexpr", "-ptx", "k.cu"});
    EXPECT_EQ(built.status, 0) << built.err;
}

TEST_F(Nvcc, HoppersOwnFeaturesNeedTheOptionThatTheProgramHad) {
    write_kernel("#ifndef __CUDA_ARCH_FEAT_SM90_ALL\n#error not Hopper\n#endif\n",
                 R"(cudaGridDependencySynchronize(); asm volatile("wgmma.fence.sync.aligned;");)");
    environment.erase("WARPTUNE_PTX_ONLY");
    EXPECT_THAT(refusal({"check", "p.toml"}), AllOf(HasSubstr("k.cu:2"), HasSubstr("not Hopper")));
    const nlohmann::json result = json({"check", "p.toml", "--nvcc=-gencode arch=compute_90a,code=sm_90a"});
    EXPECT_EQ(result["compiled"], 1);
    EXPECT_EQ(result["notes"], nlohmann::json::array());
}

TEST_F(Nvcc, WithoutItTheHostsMacrosAreGuessedAndANoteSaysSo) {
    environment["WARPTUNE_NVCC"] = "none";
    write_kernel("#if __GNUC__ < 7 || !(defined(__x86_64__) || defined(__aarch64__))\n#error\n#endif\n", "");
    EXPECT_THAT(json({"check", "p.toml"})["notes"].dump(), HasSubstr("__GNUC__, which is guessed"));
}

TEST_F(Nvcc, AnErrorInAHeaderIsOneLineThatCitesTheUsersCode) {
    write_kernel("#include <tuple>\n", "std::tuple_element<3, std::tuple<int>>::type missing;");
    const std::string message = refusal({"check", "p.toml"});
    EXPECT_THAT(message, AllOf(HasSubstr("does not compile"), HasSubstr("k.cu:6")));
    EXPECT_EQ(std::ranges::count(message, '\n'), 1) << message;
}

TEST_F(Nvcc, AMissingHeaderIsNamedHoweverManyErrorsItCauses) {
    std::string statements;
    for (int k = 0; k < 60; k++) statements += fmt::format("out[i] += gain_{};\n", k);
    write_kernel("#include \"gains.h\"\n", statements);
    EXPECT_THAT(refusal({"check", "p.toml"}), HasSubstr("not found, so not read: gains.h"));
}

}  // namespace
}  // namespace warptune::testing
