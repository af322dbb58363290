// The programs in tests/cases/ordinary, captured and tuned with default options.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Ordinary : public TuningTest {
protected:
    nlohmann::json tune_program(const std::string& name, Words build = {}) const {
        const std::string source = project_file("tests/cases/ordinary/" + name + ".cu");
        build.insert(build.end(), {source, "-o", "app"});
        const Finished built = run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC), build);
        EXPECT_EQ(built.status, 0) << built.err;
        const Finished tuned = run({"tune", source, "--budget", "40", "--json", "--", "./app"});
        if (tuned.status != 0) throw std::runtime_error(tuned.err);
        return nlohmann::json::parse(tuned.out);
    }
};

TEST_F(Ordinary, AUniformBufferIsSeenToBeWritten) {
    EXPECT_EQ(tune_program("uniform")["counts"]["ok"], 40);
}

TEST_F(Ordinary, FloatAtomicsTune) {
    const nlohmann::json result = tune_program("group_sums");
    EXPECT_EQ(result["counts"]["ok"], 40) << result["failures"];
    EXPECT_GT(result["best"]["variations"]["sums"]["tolerance"], 1e-5);
    check_export("group_sums");
}

TEST_F(Ordinary, AnAppendedListTunes) {
    const nlohmann::json result = tune_program("append");
    EXPECT_EQ(result["counts"]["ok"], 40) << result["failures"];
    EXPECT_EQ(result["best"]["variations"]["kept"]["record_bytes"], 4);
    check_export("append");
}

TEST_F(Ordinary, ARaceIsNamed) {
    const nlohmann::json result = tune_program("racing");
    EXPECT_THAT(result["warnings"].dump(), AllOf(HasSubstr("race on 'out'"), HasSubstr("threadIdx.y")));
    EXPECT_EQ(result["best"]["races"], true);
}

TEST_F(Ordinary, AnOverloadThatTakesClassesTunes) {
    const nlohmann::json result = tune_program("classes");
    EXPECT_EQ(result["counts"]["ok"], 40) << result["failures"];
    check_export("classes");
}

TEST_F(Ordinary, AKernelThatCallsIntoAnotherFileTunes) {
    const nlohmann::json result =
        tune_program("split", {"-rdc=true", project_file("tests/cases/ordinary/split_part.cu")});
    EXPECT_EQ(result["counts"]["ok"], 40) << result["failures"];
    check_export("split");
}

TEST_F(Ordinary, AKernelThatRunsALambdaTunes) {
    const nlohmann::json result = tune_program("each", {"--extended-lambda"});
    EXPECT_EQ(result["counts"]["ok"], 40) << result["failures"];
    check_export("each");
}

TEST_F(Ordinary, MappedMemoryIsNoted) {
    tune_program("mapped");
    EXPECT_THAT(read_bytes(scratch / "mapped.capture/mapped.toml"), HasSubstr("memory = \"mapped\""));
}

}  // namespace
}  // namespace warptune::testing
