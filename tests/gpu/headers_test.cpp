// Programs whose kernels need large headers, or what only nvcc knows, from the program to the export.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Headers : public TuningTest {
protected:
    nlohmann::json tune_and_export(const std::filesystem::path& file, const std::string& option,
                                   Words words) const {
        const std::string source = project_file("tests/cases/" + file.string());
        const Finished built =
            run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC), {source, option, "-o", "app"});
        EXPECT_EQ(built.status, 0) << built.err;
        words.insert(words.begin(), {"tune", source, "--nvcc=" + option, "--json"});
        words.insert(words.end(), {"--", "./app"});
        const Finished tuned = run(words);
        if (tuned.status != 0) throw std::runtime_error(tuned.err);
        nlohmann::json result = nlohmann::json::parse(tuned.out);
        EXPECT_EQ(result["counts"]["compile_error"], 0) << result["failures"];
        check_export(file.stem());
        return result;
    }

    void expect_tunable(const std::string& file, const std::string& option = "-O3") const {
        EXPECT_GE(tune_and_export(file, option, {"--budget", "16"})["counts"]["ok"], 8);
    }
};

TEST_F(Headers, Cub) {
    expect_tunable("ordinary/cub_rows.cu");
}

TEST_F(Headers, Thrust) {
    expect_tunable("ordinary/thrust_rows.cu");
}

TEST_F(Headers, TheHostsMacrosAndNumericLimits) {
    expect_tunable("ordinary/host_macros.cu", "--expt-relaxed-constexpr");
}

TEST_F(Headers, PowOfMixedTypes) {
    expect_tunable("by_hand/doubles.cu");
}

TEST_F(Headers, CurandLeavesTimeForASearch) {
    EXPECT_GE(tune_and_export("ordinary/dice.cu", "-O3", {})["measured"], 50);
}

}  // namespace
}  // namespace warptune::testing
