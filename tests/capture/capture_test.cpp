// `warptune capture`, and `warptune tune SOURCE -- PROGRAM`, on program.cu.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class Capture : public TuningTest {
protected:
    void SetUp() override {
        TuningTest::SetUp();
        if (IsSkipped()) return;
        const std::filesystem::path source = built_file("WARPTUNE_TESTED_SOURCE", WARPTUNE_SOURCE_DIR);
        std::filesystem::copy_file(source / "tests/capture/program.cu", scratch / "app.cu");
#ifdef WARPTUNE_ON_GPU
        static const Scratch built;
        if (!std::filesystem::exists(built / "app")) build_program(built / "app");
        std::filesystem::create_symlink(built / "app", scratch / "app");
#else
        environment["WARPTUNE_LIBCUDA"] = environment["WARPTUNE_LIBCUPTI"] = WARPTUNE_TEST_RUNTIME;
        std::filesystem::create_symlink(WARPTUNE_CAPTURED_PROGRAM, scratch / "app");
#endif
    }

    void build_program(const std::string& file, const std::string& runtime = "static") const {
        const Finished built = run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC),
                                           {"app.cu", "-cudart", runtime, "-o", file});
        ASSERT_EQ(built.status, 0) << built.err;
    }

    static Words command(const char* verb, Words options, const std::string& mode) {
        options.insert(options.begin(), {verb, "app.cu"});
        options.insert(options.end(), {"--", "./app", mode});
        return options;
    }

    // The problem file's text.
    std::string capture(const Words& options, const std::string& mode) const {
        const Finished finished = run(command("capture", options, mode));
        EXPECT_EQ(finished.status, 0) << finished.err;
        return finished.status == 0 ? read_bytes(scratch / "app.capture/app.toml") : "";
    }

    std::string refused(const Words& options, const std::string& mode) const {
        return refusal(command("capture", options, mode));
    }

    void expect_tunable() const {
        const nlohmann::json result = json({"tune", "app.capture/app.toml", "--budget", "8"});
        EXPECT_EQ(result["counts"]["ok"], 8) << result["failures"];
        check_export("app");
    }
};

TEST_F(Capture, OneCommandTunesTheHeaviestKernelOnItsRealRows) {
    const Finished tuned = run(command("tune", {"--budget", "6", "--json"}, "several"));
    ASSERT_EQ(tuned.status, 0) << tuned.err;
    EXPECT_EQ(nlohmann::json::parse(tuned.out)["counts"]["ok"], 6);
    EXPECT_THAT(tuned.err, AllOf(HasSubstr("the program's own output"),
                                 ::testing::ContainsRegex("row_sums\n.* 3 .* scale\n")));
    EXPECT_THAT(read_bytes(scratch / "app.capture/app.toml"),
                AllOf(HasSubstr("kernel = \"row_sums\""), HasSubstr("rows = { shape = [128, 512]")));
    EXPECT_EQ(json({"query", "app"})["match"], "exact");
}

TEST_F(Capture, SaysWhenItCannotFindRows) {
    if (on_gpu) GTEST_SKIP() << "only the test driver fails on cue";
    environment["WARPTUNE_TEST_CUE"] = "cuOccupancyMaxActiveBlocksPerMultiprocessor:1:error=218";
    const Finished finished = run(command("capture", {"--kernel", "row_sums"}, "several"));
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, AllOf(HasSubstr("left flat, since an instrumented copy of row_sums failed"),
                                    HasSubstr("CUDA_ERROR_INVALID_PTX")));
    EXPECT_THAT(read_bytes(scratch / "app.capture/app.toml"), HasSubstr("rows = { shape = [65536]"));
}

TEST_F(Capture, KernelAndLaunchCanBeChosen) {
    EXPECT_THAT(capture({"--kernel", "scale", "--launch", "2"}, "several"),
                AllOf(HasSubstr("n = 200\n"), HasSubstr("grid = [8, 1, 1]\nblock = [128, 1, 1]")));
    EXPECT_THAT(refused({"--kernel", "scale", "--launch", "4"}, "several"), HasSubstr("only 3 times"));
    EXPECT_THAT(refused({"--kernel", "scael"}, "several"), HasSubstr("did you mean 'scale'"));
    EXPECT_THAT(refused({"--kernel", "smooth"}, "several"), HasSubstr("never launches smooth"));
}

TEST_F(Capture, NotesTheProgramsTimesAndNeverFixesAScalarThatItChanges) {
    EXPECT_THAT(capture({"--kernel", "scale"}, "several"),
                AllOf(HasSubstr("varying = [\"n\"]\n"), HasSubstr("memory = \"device\"\nmean_us = ")));
    const nlohmann::json checked = json({"check", "app.capture/app.toml", "--budget", "1"});
    EXPECT_THAT(checked["notes"].dump(), HasSubstr("'n' as a constant: it changes from launch to launch"));
    EXPECT_FALSE(checked["params"].contains("args.constants"));
}

TEST_F(Capture, ALongJobCanBeInterruptedInBothRuns) {
    EXPECT_THAT(capture({}, "interrupted"), HasSubstr("kernel = \"scale\""));
}

TEST_F(Capture, TwoArgumentsInOneAllocationBecomeTwoBuffersOrOne) {
    EXPECT_THAT(capture({"--kernel", "scale"}, "halves"),
                AllOf(HasSubstr("in = { shape = [1024]"), HasSubstr("out = { shape = [1024]")));
    EXPECT_THAT(capture({"--kernel", "scale"}, "in-place"), HasSubstr("out = { same_as = \"in\" }"));
}

TEST_F(Capture, KeepsAHaloBeforeAPointer) {
    EXPECT_THAT(capture({"--kernel", "smooth"}, "halo"),
                AllOf(HasSubstr("in.bin\", offset_bytes = 512 }"), HasSubstr("offset_bytes = 4 }")));
    expect_tunable();
}

TEST_F(Capture, KeepsAPointerThatMarksAnEnd) {
    EXPECT_THAT(capture({"--kernel", "negate"}, "range"),
                HasSubstr("end = { same_as = \"begin\", offset_bytes = 4000 }"));
    expect_tunable();
}

TEST_F(Capture, AnEndStaysInItsBufferEvenIfNoThreadReachesIt) {
    EXPECT_THAT(capture({"--kernel", "negate"}, "whole-range"),
                HasSubstr("end = { same_as = \"begin\", offset_bytes = 4096 }"));
}

TEST_F(Capture, TakesAKernelWithCLinkage) {
    EXPECT_THAT(capture({}, "c"),
                AllOf(HasSubstr("kernel = \"plain_c\""), ::testing::Not(HasSubstr("same_as"))));
    EXPECT_THAT(refused({"--kernel", "twice"}, "c"), HasSubstr("launches no kernel called twice"));
}

TEST_F(Capture, ReplacesOnlyWhatACaptureWrote) {
    const Words options{"--kernel", "plain_c"};
    std::filesystem::create_directory(scratch / "app.capture");
    scratch.write("app.capture/data", "mine");
    EXPECT_THAT(refused(options, "c"), HasSubstr("holds data, which"));

    std::filesystem::rename(scratch / "app.capture/data", scratch / "mine.bin");
    const std::string text = capture(options, "c");
    // The program's times differ from run to run, and with them the hash in the first line.
    const std::string call = text.substr(0, text.find("[program]")).substr(text.find('\n'));
    EXPECT_THAT(capture(options, "c"), HasSubstr(call));
    // This also lets the file system's clock tick.
    EXPECT_THAT(refused({"--kernel", "smooth"}, "c"), HasSubstr("never launches"));
    std::filesystem::rename(scratch / "mine.bin", scratch / "app.capture/data/out.bin");
    EXPECT_THAT(refused(options, "c"), HasSubstr("data/out.bin, which was edited"));
    EXPECT_EQ(read_bytes(scratch / "app.capture/data/out.bin"), "mine");
}

TEST_F(Capture, ClearsTheDraftOfAKilledCaptureAndLeavesThatOfALiveOne) {
    const std::filesystem::path draft = scratch / "app.capture.warptune-draft";
    std::filesystem::create_directories(draft / "inbox");
    scratch.write("app.capture.warptune-draft/inbox/claim", "");
    const int held = open(draft.c_str(), O_RDONLY | O_CLOEXEC);
    ASSERT_EQ(flock(held, LOCK_EX), 0);
    EXPECT_THAT(refused({}, "c"), HasSubstr("another warptune is capturing"));
    EXPECT_TRUE(std::filesystem::exists(draft / "inbox/claim"));
    close(held);
    EXPECT_NE(capture({"--kernel", "plain_c"}, "c"), "");
    EXPECT_FALSE(std::filesystem::exists(draft));
}

TEST_F(Capture, AProgramThatDiesIsNotSaidToLaunchNothing) {
    EXPECT_NE(capture({"--kernel", "plain_c"}, "killed"), "");
    EXPECT_THAT(refused({"--kernel", "blend"}, "killed"), HasSubstr("ended before any kernel"));
    // The first snapshot passes the limit on a file's size. A real driver's own files could do so sooner.
    if (on_gpu) return;
    EXPECT_THAT(refusal({"capture", "app.cu", "--kernel", "plain_c", "--", "sh", "-c",
                         "ulimit -c 0; ulimit -f 2; ./app c"}),
                HasSubstr("while its launch was being captured"));
}

TEST_F(Capture, TakesStructsConstantsAndOddScalarsOfATemplate) {
    EXPECT_THAT(capture({"--kernel", "blend"}, "scene"),
                AllOf(HasSubstr("kernel = \"dsp::blend<float, 3>\""), HasSubstr("scene.image.pitch = 512\n"),
                      HasSubstr("scene.bias = \"null\""), HasSubstr("scene.shape = [32, 32]"),
                      HasSubstr("seed = \"17297757506775570039\""), HasSubstr("most = \"float('inf')\""),
                      HasSubstr("\nweights = "), HasSubstr("\nlimits = "), HasSubstr("\nshift = "),
                      ::testing::Not(HasSubstr("steps"))));
    expect_tunable();
}

TEST_F(Capture, TakesManagedAndPoolMemoryWithASharedRuntime) {
    if (on_gpu) {
        std::filesystem::remove(scratch / "app");
        build_program("app", "shared");
    }
    EXPECT_THAT(capture({}, "allocators"),
                AllOf(HasSubstr("in = { shape = [1024]"), HasSubstr("out = { shape = [1024]")));
}

TEST_F(Capture, FollowsPointersInsideBuffers) {
    EXPECT_THAT(
        capture({"--kernel", "follow"}, "pointers"),
        AllOf(HasSubstr("holds_pointers = true"), ::testing::ContainsRegex("region_1 = .*8192.* expect")));
    EXPECT_THAT(capture({"--kernel", "follow_number"}, "pointers"), HasSubstr("holds_pointers = true"));
}

TEST_F(Capture, CatchesASourceThatIsNotTheProgramsAndLeavesNothingBehind) {
    EXPECT_THAT(refused({"--kernel", "scale", "-DFACTOR=3"}, "several"),
                AllOf(HasSubstr("out[0]"), HasSubstr("built from this source")));
    EXPECT_THAT(refused({"--kernel", "scale", "-DCOUNT_TYPE=long"}, "several"), HasSubstr("float*, int)"));
    for (const auto& entry : std::filesystem::directory_iterator(scratch.folder()))
        EXPECT_THAT(entry.path().filename().string(), ::testing::Not(HasSubstr("capture")));
}

TEST_F(Capture, AMovedCaptureStillTunesAndAnEditedOneIsKept) {
    const std::string text = capture({"--kernel", "scale", "-o", "app.capture"}, "several");
    std::filesystem::create_directory(scratch / "board");
    std::filesystem::copy(scratch / "app.capture", scratch / "board/app.capture",
                          std::filesystem::copy_options::recursive);
    std::filesystem::copy(scratch / "app.cu", scratch / "board");
    std::filesystem::remove_all(scratch / "app.capture/data");
    EXPECT_EQ(json({"tune", "board/app.capture/app.toml", "--budget", "2"})["counts"]["ok"], 2);

    // The source now writes more than the program did.
    std::string edited = text;
    edited.replace(edited.find("n = 100"), 7, "n = 101");
    scratch.write("board/app.capture/app.toml", edited);
    EXPECT_THAT(refusal({"tune", "board/app.capture/app.toml"}), HasSubstr("out[100]"));
    EXPECT_THAT(refused({"-o", "board/app.capture"}, "several"), HasSubstr("was edited"));
    EXPECT_EQ(read_bytes(scratch / "board/app.capture/app.toml"), edited);
}

TEST_F(Capture, AWrongTuningOptionIsRefusedBeforeTheProgramRuns) {
    EXPECT_THAT(refusal(command("tune", {"--budget", "soon"}, "several")), HasSubstr("--budget"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "app.capture"));
}

TEST_F(Capture, ExplainsAProgramThatCannotBeCaptured) {
    EXPECT_THAT(refused({}, "nothing"), HasSubstr("with exit status 3 before it had started CUDA"));
    EXPECT_THAT(refused({}, "idle"), HasSubstr("launches no kernel"));
    EXPECT_THAT(refusal({"tune", "app.cu", "--", "./missing"}), HasSubstr("cannot run ./missing"));
    EXPECT_THAT(refusal({"capture", "app.cu"}), HasSubstr("app.cu -- ./app"));
    EXPECT_THAT(refusal(command("tune", {"--size", "n=1"}, "several")),
                HasSubstr("--size does not go with a program"));
    EXPECT_THAT(refusal({"tune", "gather", "--launch", "2"}), HasSubstr("--launch goes with a program"));
}

}  // namespace
}  // namespace warptune::testing
