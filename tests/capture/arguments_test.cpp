// Capturing and tuning the kernels of arguments.cu.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::Not;

class CaptureArguments : public TuningTest {
protected:
    void SetUp() override {
        TuningTest::SetUp();
        if (IsSkipped()) return;
        const std::filesystem::path source = built_file("WARPTUNE_TESTED_SOURCE", WARPTUNE_SOURCE_DIR);
        std::filesystem::copy_file(source / "tests/capture/arguments.cu", scratch / "app.cu");
        std::filesystem::copy_file(source / "tests/capture/arguments_part.cu", scratch / "part.cu");
#ifdef WARPTUNE_ON_GPU
        static const Scratch built;
        if (!std::filesystem::exists(built / "app")) {
            const Finished finished =
                run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC),
                            {"-rdc=true", "--extended-lambda", "--expt-relaxed-constexpr", "app.cu",
                             "part.cu", "-o", built / "app"});
            ASSERT_EQ(finished.status, 0) << finished.err;
        }
        std::filesystem::create_symlink(built / "app", scratch / "app");
#else
        environment["WARPTUNE_LIBCUDA"] = environment["WARPTUNE_LIBCUPTI"] = WARPTUNE_TEST_RUNTIME;
        std::filesystem::create_symlink(WARPTUNE_ARGUMENTS_PROGRAM, scratch / "app");
#endif
    }

    // The problem file's text. A capture has replayed the launch, and found the program's own output.
    std::string capture(const std::string& mode, const Words& more_sources = {}) const {
        Words words{"capture", "app.cu"};
        words.insert(words.end(), more_sources.begin(), more_sources.end());
        words.insert(words.end(), {"--", "./app", mode});
        const Finished finished = run(words);
        if (finished.status != 0) throw std::runtime_error(finished.err);
        return read_bytes(scratch / "app.capture/app.toml");
    }

    // The knobs' names, among much else.
    std::string tune_and_export() const {
        const nlohmann::json result = json({"tune", "app.capture/app.toml", "--budget", "6"});
        EXPECT_EQ(result["counts"]["ok"], 6) << result["failures"];
        check_export("app");
        return run({"check", "app.capture/app.toml", "--budget", "1"}).out;
    }

    std::string joined_source() const {
        return read_bytes(scratch / "app.capture/data/source.cu");
    }
};

TEST_F(CaptureArguments, AnOverloadTakesPrivateMembersAndArraysOfStructs) {
    EXPECT_THAT(capture("classes"),
                AllOf(HasSubstr("kernel = \"amplify(Span<float>, Bands)\""), HasSubstr("values.size_ = 256"),
                      HasSubstr("values.store_.data = { shape = [256]"),
                      HasSubstr("bands.band.gain = [2.0, 3.0, 4.0]")));
    EXPECT_THAT(tune_and_export(), AllOf(HasSubstr("items.count"), HasSubstr("args.constants")));
}

TEST_F(CaptureArguments, WhatCannotBeNamedGoesAsRawBytesAndPointers) {
    EXPECT_THAT(capture("odd"), AllOf(HasSubstr("odd.whole = -1"), Not(HasSubstr("odd.real")),
                                      HasSubstr("odd.unnamed.offset = 7"), HasSubstr("odd.raw_bytes = ["),
                                      HasSubstr("odd.planes.raw_pointers = [{")));
    if (on_gpu) tune_and_export();
}

TEST_F(CaptureArguments, FindsTheFileOfADeviceFunction) {
    capture("split");
    EXPECT_THAT(joined_source(), HasSubstr("#include \"../../part.cu\""));
    if (on_gpu) tune_and_export();

    std::filesystem::copy_file(scratch / "part.cu", scratch / "copy.cu");
    EXPECT_THAT(refusal({"capture", "app.cu", "--kernel", "apply", "--", "./app", "split"}),
                HasSubstr("calls shape, which each of copy.cu and part.cu defines"));
    capture("split", {"copy.cu"});
    EXPECT_THAT(joined_source(), HasSubstr("copy.cu"));
    EXPECT_THAT(refusal({"init", "app.cu", "--kernel", "apply"}),
                HasSubstr("apply calls shape, which its source declares and does not define"));
}

TEST_F(CaptureArguments, ALambdaBecomesAStructOfItsCaptures) {
    EXPECT_THAT(capture("lambda"),
                AllOf(HasSubstr("kernel = \"each<main_lambda_2>\""), HasSubstr("body.gain = 2.0"),
                      HasSubstr("body.in = { shape = [256]")));
    if (on_gpu) tune_and_export();
}

TEST_F(CaptureArguments, ALambdaInATemplateCapturesItsObjectAndAnotherLambda) {
    EXPECT_THAT(capture("member"),
                AllOf(HasSubstr("each<dsp::run_lambda_2<float, 2>>"), HasSubstr("body.this_.gain_ = 2.0"),
                      HasSubstr("body.first = 1"), HasSubstr("body.read.in = {"),
                      HasSubstr("body.weights = [2.0, 3.0]")));
    EXPECT_THAT(tune_and_export(), HasSubstr("items.count"));
}

}  // namespace
}  // namespace warptune::testing
