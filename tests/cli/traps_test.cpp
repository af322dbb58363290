// Each case in tests/cases/traps does what its comment expects. The test driver gets them at smaller sizes.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Traps : public TuningTest {
protected:
    void use_trap(const std::string& name, const std::map<std::string, std::string>& smaller = {}) const {
        std::string problem = read_bytes(project_file("tests/cases/traps/" + name + ".toml"));
        for (const auto& [large, small] : smaller)
            while (!on_gpu && problem.find(large) != std::string::npos)
                problem.replace(problem.find(large), large.size(), small);
        scratch.write("p.toml", problem);
        scratch.write(name + ".cu", read_bytes(project_file("tests/cases/traps/" + name + ".cu")));
    }

    const std::string budget = on_gpu ? "150" : "16";
};

TEST_F(Traps, EachFaultyModeGetsItsStatus) {
    use_trap("faulty", {{"16384", "49"}});
    const nlohmann::json result = tune({"--timeout", "2s"});
    EXPECT_THAT(fate(result, 1), HasSubstr("fault: "));
    EXPECT_THAT(fate(result, 2), HasSubstr("timeout: still running after 2 s"));
    EXPECT_THAT(fate(result, 3), AllOf(HasSubstr("mismatch: "), HasSubstr("was not written")));
    EXPECT_THAT(fate(result, 4), HasSubstr("mismatch: out[12345] is nan"));
    EXPECT_THAT(fate(result, 5), AllOf(HasSubstr("compile_error: "), HasSubstr("faulty.cu:13")));
    EXPECT_THAT(fate(result, 6), HasSubstr("out_of_bounds: writes past the end of 'out'"));
    EXPECT_THAT(fate(result, 8), HasSubstr("mismatch: out[0] is 0"));
    EXPECT_EQ(result["counts"]["ok"], 2);
    EXPECT_THAT(result["best"]["config"]["MODE"].get<int>(), ::testing::AnyOf(0, 7));
}

TEST_F(Traps, AKernelThatStoresNothingIsRefusedWithOrWithoutAGpu) {
    use_trap("no_store");
    EXPECT_THAT(refusal({"tune", "p.toml"}), HasSubstr("writes nothing"));
    EXPECT_THAT(refusal({"check", "p.toml"}), HasSubstr("writes nothing"));
    environment["WARPTUNE_TEST_DEVICES"] = "0";
    environment["CUDA_VISIBLE_DEVICES"] = "";
    EXPECT_THAT(refusal({"tune", "p.toml"}), HasSubstr("writes nothing"));
}

TEST_F(Traps, AnOverrunIsNamedWithTheLargestGridThatFits) {
    use_trap("overrun");
    EXPECT_THAT(refusal({"tune", "p.toml"}), AllOf(HasSubstr("the original writes past the end of 'out'"),
                                                   HasSubstr("[256, 1, 1], not [257, 1, 1]")));
}

TEST_F(Traps, SoIsAnOverrunThatFaults) {
    const auto refusal_for = [&](std::string_view grid) {
        // The last row is the last that can be read.
        write_problem(
            R"(
__global__ void k(const int* table, int* out) {
    const int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
    out[y * 64 + x] = table[y < 32 && x < 64 ? 0 : 1ll << 36];
})",
            fmt::format("launch = {{ grid = {}, block = [8, 4] }}\n"
                        "args = {{ table = {{ shape = [1], fill = 1 }}, out = {{ shape = [32, 64] }} }}",
                        grid));
        return refusal({"tune", "p.toml"});
    };
    EXPECT_THAT(refusal_for("[9, 9]"),
                AllOf(HasSubstr("the original faults"), HasSubstr("[8, 8, 1], not [9, 9, 1]"),
                      HasSubstr("(n + block) / block")));
    EXPECT_THAT(refusal_for("[8, 21]"), HasSubstr("[8, 8, 1], not [8, 21, 1]"));
}

TEST_F(Traps, AnAliasedInputIsNeverTakenAsReadOnly) {
    use_trap("aliased", {{"16384", "9"}});
    EXPECT_EQ(failures(tune({"--budget", budget})), 0);
    const std::string source = check_export("p");
    const std::string kernels = source.substr(0, source.find("#ifdef WARPTUNE_SELFTEST"));
    for (const char* unsafe : {"__restrict__", "__ldg", "ld.global.nc", "tex1Dfetch"})
        EXPECT_THAT(kernels, ::testing::Not(HasSubstr(unsafe)));
}

TEST_F(Traps, AKernelThatReadsBlockDimKeepsItsMeaning) {
    use_trap("block_dependent", {{"8192", "5"}});
    const nlohmann::json result = tune({"--budget", budget});
    EXPECT_EQ(failures(result), 0) << result["failures"];
    EXPECT_EQ(result["counts"]["ok"], std::stoi(budget));
}

TEST_F(Traps, ATemplateWithAtomicsIsTunedUnderItsName) {
    use_trap("templated", {{"10000019", "25013"}});
    const nlohmann::json result = tune({"--budget", budget});
    EXPECT_EQ(failures(result), 0) << result["failures"];
    EXPECT_THAT(check_export("p"), HasSubstr("energy"));
}

TEST_F(Traps, ACooperatingBlockFollowsItsMacros) {
    use_trap("tiled_transpose", {{"8192", "128"}});
    scratch.write("p.toml", "rewrite = false\n" + read_bytes(scratch / "p.toml"));
    const nlohmann::json result = tune({"--budget", "all"});
    // TILE x STEP is over 1024 for 64 x 32, 128 x 16 and 128 x 32, with either PAD.
    EXPECT_EQ(result["counts"]["resource_limit"], 6);
    EXPECT_EQ(result["counts"]["ok"], 24);
    EXPECT_THAT(result["failures"][0]["detail"].get<std::string>(), HasSubstr("threads per block"));
}

TEST_F(Traps, ACooperatingBlockIsNeverReshaped) {
    use_trap("tiled_transpose", {{"8192", "128"}});
    const nlohmann::json result = tune({"--budget", budget});
    EXPECT_EQ(failures(result), result["counts"]["resource_limit"]) << result["failures"];
    const nlohmann::json answer = json({"query", "p"});
    EXPECT_EQ(answer["block"], nlohmann::json({answer["config"]["TILE"], answer["config"]["STEP"], 1}));
}

}  // namespace
}  // namespace warptune::testing
