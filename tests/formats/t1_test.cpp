#include <gmock/gmock.h>

#include <numeric>

#include "core/arguments.hpp"
#include "tests/formats/t1_fixture.hpp"
#include "tuner/problem/t1_file.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;

class T1 : public T1Fixture {
protected:
    Geometry launch(const Edits& edits) const {
        const Problem problem = load_problem(edited(edits));
        return evaluate(problem.tuned.launch, problem.first_values());
    }

    std::vector<double> weights(const std::string& type, const std::string& keys) const {
        const Problem problem =
            load_problem(edited({{R"("d_weights", "Type": "float")", R"("d_weights", "Type": )" + type},
                                 {R"("FillValue": 1.0)", keys}}));
        const Expression fill = problem.args.at("d_weights").at("fill").expression();
        std::vector<double> values(2000);
        for (std::size_t i = 0; i < values.size(); i++)
            values[i] = fill.evaluate({{"i", static_cast<int>(i)}}).as_float();
        return values;
    }
};

// Variants read the weights from the symbol or from the argument, so they match only if both hold the same.
TEST_F(T1, EveryConfigurationIsTunedAndMatchesTheOriginal) {
    const nlohmann::json tuned = json({"tune", edited(), "--budget", "all"});
    EXPECT_EQ(tuned["counts"]["ok"], 16) << tuned;
    EXPECT_EQ(json({"query", "smooth"})["match"], "exact");
}

TEST_F(T1, DefaultsAreTheOriginal) {
    const Problem problem = load_problem(edited());
    EXPECT_EQ(problem.params.at(0).values, (Value::List{32, 16, 64}));
    EXPECT_FALSE(problem.rewrite);
}

TEST_F(T1, DefaultsThatBreakTheConditionsGiveWayToTheFirstValidConfiguration) {
    const std::string file = edited({{R"("Default": 32)", R"("Default": 16)"}});
    EXPECT_EQ(load_problem(file).first_values().at("block_size_x"), Value(16));
    EXPECT_EQ(load_problem(file).first_values().at("tile"), Value(2));
    EXPECT_THAT(read_t1(file).notes, Contains(HasSubstr("the defaults break the Conditions")));
}

TEST_F(T1, TheGridComesFromProblemSizeOrElseGlobalSize) {
    const std::string divisors = R"("GridDivX": ["block_size_x", "tile"],)";
    EXPECT_EQ(launch({}).grid[0], 8);
    EXPECT_EQ(launch({{"[250],", "250,"}}).grid[0], 8);
    EXPECT_EQ(launch({{divisors, R"("GridDivX": [], "GridDivY": [7],)"}, {"[250]", "[250, 15]"}}).grid[1], 3);
    EXPECT_EQ(launch({{divisors, ""}}).grid[0], 4096);
    EXPECT_EQ(launch({{divisors, R"("GlobalSizeType": "OpenCL",)"}}).grid[0], 128);
}

TEST_F(T1, LocalArgumentsAddToSharedMemory) {
    EXPECT_EQ(
        launch({{"null", R"("GAIN * 8")"},
                {R"({"Type": "int32")",
                 R"({"Type": "float2", "MemoryType": "Local", "Size": "block_size_x"}, {"Type": "int32")"}})
            .shared_bytes,
        16 + 32 * 8);
}

TEST_F(T1, MaxInASizeIsOverAllValues) {
    const Problem problem =
        load_problem(edited({{R"("[4]")", R"("[4, 8, 2]")"}, {R"("Size": "taps")", R"("Size": 8)"}}));
    EXPECT_EQ(problem.args.at("pairs").at("shape").value, Value(2 * 258));
}

TEST_F(T1, RandomDataFillsItsRangeAndFollowsItsSeed) {
    const std::vector<double> reals = weights(R"("float")", R"("FillValue": 20, "RandomSeed": 1)");
    EXPECT_NEAR(std::accumulate(reals.begin(), reals.end(), 0.0) / 2000, 10, 0.5);
    EXPECT_GE(std::ranges::min(reals), 0);
    EXPECT_LT(std::ranges::max(reals), 20);
    EXPECT_NE(reals, weights(R"("float")", R"("FillValue": 20, "RandomSeed": 2)"));
    const std::vector<double> integers = weights(R"("uint8")", R"("FillValue": 3)");
    EXPECT_EQ(std::set(integers.begin(), integers.end()), (std::set<double>{0, 1, 2, 3}));
}

TEST_F(T1, RawFilesAreCountedInTheDeclaredType) {
    const std::string file =
        edited({{R"("Generator", "DataSource": "i / 8")", R"("BinaryRaw", "DataSource": "in.bin")"}});
    scratch.write("in.bin", std::string(508 * sizeof(float), '\0'));
    EXPECT_EQ(json({"check", file, "--budget", "1"})["compiled"], 1);
    scratch.write("in.bin", std::string(254 * sizeof(float), '\0'));
    EXPECT_THAT(refusal({"check", file}), HasSubstr("holds 254 elements"));
}

TEST_F(T1, WhatIsNotUsedIsNamed) {
    const std::string file =
        edited({{R"("SharedMemory": null)", R"("Misc": {"jitify": true}, "ReferenceArguments": [
        {"TargetName": "result", "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01}])"}});
    EXPECT_THAT(run({"check", file, "--budget", "1"}).err,
                AllOf(HasSubstr("smooth.json:3: 'Budget' is not used"),
                      HasSubstr("smooth.json:24: 'Misc' is not used"),
                      HasSubstr("the reference data for 'result' is not used")));
    EXPECT_EQ(load_problem(file).tolerance, 0.01);
}

TEST_F(T1, RefusalsGiveTheLineAndTheCause) {
    const std::vector<std::array<std::string, 3>> cases{
        {R"("CUDA")", R"("OpenCL")", ":16: the Language 'OpenCL' is not supported"},
        {R"("Generator")", R"("Script")", ":29: the FillType 'Script' is not supported"},
        {R"("CUDA",)", R"("CUDA")", ":17: not valid JSON"},
        {"null", std::string(5000, '['), ":24: the JSON is nested over 64 deep"},
        {"null", R"(0, "SharedMemory": 1)", ":24: 'SharedMemory' is given twice"},
        {"Conditions", "Condition", ":13: unknown key 'Condition'; did you mean 'Conditions'?"},
        {R"("Name": "tile")", R"("Name": "")", ":8: '' cannot be a macro's name"},
        {"<= 64", "<= 8", ":5: no configuration meets the Conditions"},
        {"* tile <=", "* tiles <=", ":13: unknown name 'tiles'"},
        {R"("[4]")", R"("[4, 8]")", ":30: a Size must serve every configuration; write max(taps)"},
        {R"("smooth.cu")", R"("gone.cu")", ":19: there is no file 'gone.cu'"},
        {R"("int32")", R"("float")", ":32: '#4' is a Scalar of float, but the kernel has 'int n' there"},
        {R"("pairs", "Type": "float")", R"("pairs", "Type": "double")", ":28: 'pairs' is a Vector of double"},
        {R"("MemoryType": "Vector", "MemType": "Constant")", R"("MemoryType": "Symbol")",
         ":25: 3 arguments are passed, but smooth takes 4"}};
    for (const auto& [from, to, message] : cases)
        EXPECT_THAT(refusal({"check", edited({{from, to}})}), HasSubstr("smooth.json" + message));
}

}  // namespace
}  // namespace warptune::testing
