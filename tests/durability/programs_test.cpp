// `tune -- PROGRAM`, `run`, `capture` and `apply` on app.cu, with kills, full disks and damaged files.
#include <csignal>
#include <thread>

#include "tests/cli/tuning_test.hpp"
#include "tuner/program/choice.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::IsEmpty;
using ::testing::Not;

class Programs : public TuningTest {
protected:
    // The source is copied first, so that it is the older.
    void SetUp() override {
        environment["WARPTUNE_LIBCUPTI"] = WARPTUNE_TEST_RUNTIME;
        environment["TMPDIR"] = scratch / "tmp";
        fs::create_directory(scratch / "tmp");
        fs::copy_file(project_file("tests/durability/app.cu"), scratch / "app.cu");
        fs::copy_file(WARPTUNE_DURABILITY_PROGRAM, scratch / "app");
    }

    // The words of a command whose program is the app, but does `action` in that one of its runs. They are
    // the survey, the recording, and then one without the winners and one with them in turn.
    Words tune_with(int which_run, const std::string& action) const {
        scratch.write("runs", "0");
        const char* script =
            R"(n=$(($(cat runs) + 1)); echo $n >runs; [ $n = "$0" ] || exec ./app; eval "$1")";
        return {
            "tune", "--budget", "6", "-j1", "-o", "kept", "--", "sh", "-c", script, std::to_string(which_run),
            action};
    }

    // In a process group of its own, as a shell's job is. Returns once the text is in its standard error.
    pid_t start_until(Words words, const std::string& text) const {
        fs::remove(scratch / "last.err");
        words.insert(words.begin(), WARPTUNE_COMMAND);
        const pid_t tuner = start_program("setsid", words);
        EXPECT_TRUE(eventually([&] { return read_bytes(scratch / "last.err").find(text) != text.npos; }));
        return tuner;
    }

    Finished interrupt(const Words& words, const std::string& text) const {
        const pid_t tuner = start_until(words, text);
        kill(-tuner, SIGINT);
        return finish(tuner);
    }

    Finished run_within(int kibibytes, Words words) const {
        words.insert(words.begin(), {"-c", limited(kibibytes) + R"(exec "$0" "$@")", WARPTUNE_COMMAND});
        return run_program("sh", words);
    }

    // A write that would take a file past that size then fails.
    static std::string limited(double kibibytes) {
        return fmt::format("ulimit -f {}; trap '' XFSZ; ", 2 * kibibytes);
    }

    template <class Condition>
    static bool eventually(Condition holds) {
        for (int k = 0; k < 6000 && !holds(); k++) std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return holds();
    }

    // Processes that work in this test's folder, and temporary files.
    std::vector<std::string> leftovers() const {
        std::vector<std::string> found;
        std::error_code gone;
        for (const auto& process : fs::directory_iterator("/proc"))
            if (fs::equivalent(process.path() / "cwd", scratch.folder(), gone))
                found.push_back(read_bytes(process.path() / "cmdline"));
        for (const auto& entry : fs::directory_iterator(scratch / "tmp")) found.push_back(entry.path());
        if (fs::exists(scratch / "kept.warptune-draft")) found.emplace_back("the draft");
        return found;
    }

    // Which also checks the app's output.
    bool run_takes_winner() const {
        const Finished tuned = run({"run", "--routes", "--", "./app"});
        EXPECT_EQ(tuned.status, 0) << tuned.err;
        EXPECT_EQ(tuned.out, run_program("./app", {}).out);
        return ::testing::Value(tuned.err, ContainsRegex("row_sums +tuned +1"));
    }

    void expect_sound_and_tidy() const {
        eventually([&] { return leftovers().empty(); });
        EXPECT_THAT(leftovers(), IsEmpty());
        if (fs::exists(scratch / "warptune.db")) {
            EXPECT_EQ(run({"db", "check"}).status, 0);
        }
    }
};

TEST_F(Programs, AKillAtEachStageLeavesNothingBehindAndARerunGoesOn) {
    const auto kill_at = [&](const Words& words, const char* text) {
        SCOPED_TRACE(words.back() + " " + text);
        const pid_t tuner = start_until(words, text);
        kill(tuner, SIGKILL);
        EXPECT_EQ(finish(tuner).status, 128 + SIGKILL);
        expect_sound_and_tidy();
    };
    kill_at(tune_with(1, "echo loading; exec sleep 300"), "loading");
    // The app is then a grandchild.
    kill_at(tune_with(2, "./app linger; true"), "lingering");
    kill_at({"capture", "app.cu", "--kernel", "row_sums", "-o", "kept", "--", "./app", "linger"},
            "lingering");
    EXPECT_FALSE(fs::exists(scratch / "kept"));
    environment["WARPTUNE_TEST_SAMPLE_MS"] = "20";
    kill_at(tune_with(0, ""), "Tuning row_sums");
    environment.erase("WARPTUNE_TEST_SAMPLE_MS");
    EXPECT_FALSE(run_takes_winner());
    // As a kill leaves the folder while it is replaced.
    fs::remove_all(scratch / "kept/data");
    kill_at(tune_with(4, "exec ./app linger"), "lingering");

    const Finished rerun = run(tune_with(0, ""));
    EXPECT_THAT(rerun.out, AllOf(HasSubstr("unchanged"), ContainsRegex("row_sums .*x")));
    EXPECT_TRUE(run_takes_winner());

    // A withdrawal outlasts a later kill.
    EXPECT_THAT(run(tune_with(3, "./app; exit 1")).out, HasSubstr("withdrawn"));
    kill_at(tune_with(2, "exec ./app linger"), "lingering");
    EXPECT_FALSE(run_takes_winner());
}

TEST_F(Programs, AllItsProcessesWaitWhileAnotherTunersProgramHasTheGpu) {
    const pid_t first = start_until({"tune", "--", "./app", "linger"}, "lingering");
    const char* two_at_once = "(./app; touch ran) & ./app; touch ran; wait";
    const pid_t second =
        start({"tune", "--budget", "6", "-j1", "--db", "other.db", "--", "sh", "-c", two_at_once}, "other");
    EXPECT_TRUE(eventually([&] { return read_bytes(scratch / "other.err").ends_with("turns with it.\n"); }));
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    EXPECT_FALSE(fs::exists(scratch / "ran"));
    kill(first, SIGKILL);
    finish(first);
    EXPECT_THAT(finish(second, "other").out, ContainsRegex("row_sums .*x"));
}

// Or a time limit of its own could end a run, and the winners would be blamed.
TEST_F(Programs, OnceItsGpuIsKnownItIsNotStartedBeforeItsTurn) {
    const char* another_tuner = "flock warptune-gpu-*.lock sh -c 'cp runs before; sleep 1; cp runs after' &";
    const Finished tuned = run(tune_with(3, fmt::format("{} ./app", another_tuner)));
    EXPECT_THAT(tuned.out, ContainsRegex("row_sums .*x")) << tuned.err;
    expect_sound_and_tidy();
    EXPECT_EQ(read_bytes(scratch / "after"), read_bytes(scratch / "before"));
    EXPECT_THAT(read_bytes(scratch / "after"), Not(IsEmpty()));
}

TEST_F(Programs, ItsProcessesShareATurnWhichOneThatOutlivesItDoesNotKeep) {
    const Finished tuned =
        run(tune_with(2, "./app linger 2>said & until grep -qs lingering said; do sleep 0.1; done; ./app"));
    EXPECT_THAT(tuned.out, ContainsRegex("row_sums .*x")) << tuned.err;
    expect_sound_and_tidy();
}

TEST_F(Programs, CtrlCIsNotBlamedOnTheWinnersOfAProgramThatHandlesIt) {
    const Finished surveyed = interrupt(tune_with(1, "exec ./app linger"), "lingering");
    EXPECT_EQ(surveyed.status, 0) << surveyed.err;
    EXPECT_THAT(surveyed.out, AllOf(HasSubstr("the first part of the program"), Not(HasSubstr("status 3"))));

    const Finished timed = interrupt(tune_with(3, "exec ./app linger"), "lingering");
    EXPECT_EQ(timed.status, 0) << timed.err;
    EXPECT_THAT(timed.out, AllOf(HasSubstr("was interrupted before"), Not(HasSubstr("withdrawn"))));
    EXPECT_EQ(read_bytes(scratch / "runs"), "3\n");
    EXPECT_TRUE(run_takes_winner());
    expect_sound_and_tidy();
}

TEST_F(Programs, AFullDiskAtEachStageIsNamedAndWithdrawsNothing) {
    const auto expect_named = [&](const Finished& finished) {
        EXPECT_EQ(finished.status, 1) << finished.err;
        EXPECT_THAT(finished.err, HasSubstr("check that the disk has room"));
        expect_sound_and_tidy();
    };
    // Its first report fits, and has no kernel yet.
    expect_named(run(tune_with(1, limited(0.5) + "./app >/dev/null")));
    const Finished recorded = run(tune_with(2, limited(8) + "./app >/dev/null"));
    EXPECT_THAT(recorded.out, AllOf(HasSubstr("skipped"), HasSubstr("cannot write 16384 bytes")));
    expect_named(run_within(100, tune_with(0, "")));
    EXPECT_FALSE(run_takes_winner());
    expect_named(run(tune_with(4, limited(0) + "./app >/dev/null")));
    ASSERT_TRUE(run_takes_winner());

    const std::string source = read_bytes(scratch / "app.cu");
    const auto files = [&] { return std::set<fs::path>(fs::directory_iterator(scratch.folder()), {}); };
    const std::set<fs::path> before = files();
    const Finished applied = run_within(2, {"apply", "--write"});
    EXPECT_EQ(applied.status, 1);
    EXPECT_THAT(applied.err, HasSubstr("cannot write"));
    EXPECT_EQ(read_bytes(scratch / "app.cu"), source);
    EXPECT_EQ(files(), before);
    EXPECT_EQ(run({"apply", "--write"}).status, 0);
    EXPECT_NE(read_bytes(scratch / "app.cu"), source);
}

TEST_F(Programs, DamageToARecordingIsNamedAndGivesNoWinner) {
    for (const char* damage : {"truncate -s -9", "sed -i s/total_ns.:/\\&1/"}) {
        const Finished finished =
            run(tune_with(1, fmt::format("./app; {} $WARPTUNE_CAPTURE_FOLDER/*.report", damage)));
        EXPECT_EQ(finished.status, 1);
        EXPECT_THAT(finished.err, HasSubstr(".report is damaged"));
    }
    const char* largest = "./app; cd $WARPTUNE_CAPTURE_FOLDER; f=$(ls -S | head -1); ";
    for (const char* damage : {"truncate -s 1000 $f", "printf xx | dd conv=notrunc of=$f", "rm $f"})
        EXPECT_THAT(run(tune_with(2, largest + std::string(damage))).out,
                    ContainsRegex("recording is damaged:[ \n]+/[^ ]*/inbox/[0-9a-f]{32}"))
            << damage;
    EXPECT_FALSE(run_takes_winner());
    expect_sound_and_tidy();
}

TEST_F(Programs, DamageToAKeptCaptureIsRefused) {
    const Words capture{"capture", "app.cu", "--kernel", "row_sums", "-o", "kept", "--", "./app"};
    const Words tune_kept{"tune", "kept/app.toml", "--budget", "2"};
    ASSERT_EQ(run(capture).status, 0);
    std::string data = read_bytes(scratch / "kept/data/in.bin");
    data[1] ^= 1;
    scratch.write("kept/data/in.bin", data);
    EXPECT_THAT(refusal(tune_kept), HasSubstr("does not give the output that the problem expects"));
    fs::resize_file(scratch / "kept/data/in.bin", 1000);
    EXPECT_THAT(refusal(tune_kept), HasSubstr("data/in.bin"));
    EXPECT_THAT(refusal(capture), HasSubstr("data/in.bin"));
    fs::resize_file(scratch / "kept/app.toml", 200);
    EXPECT_THAT(refusal(tune_kept), HasSubstr("kept/app.toml"));
    EXPECT_FALSE(run_takes_winner());
}

TEST_F(Programs, AnIterationThatEndsIdleOrAtNanIsTunedOnItsFirstLaunches) {
    const Finished finished =
        run({"tune", "--budget", "4", "--coverage", "100", "--json", "-o", "kept", "--", "./app", "iterate"});
    ASSERT_EQ(finished.status, 0) << finished.err;
    const nlohmann::json result = nlohmann::json::parse(finished.out);
    for (const nlohmann::json& kernel : result["kernels"]) EXPECT_EQ(kernel["skipped"], nullptr);
    for (const std::string name : {"settle", "diverge"}) {
        EXPECT_THAT(finished.err, HasSubstr(name + " is tuned on its first launch"));
        EXPECT_THAT(read_bytes(scratch / ("kept/" + name + ".toml")),
                    AllOf(HasSubstr("varying = [\"n\"]"), HasSubstr("other_launches")));
    }
}

TEST_F(Programs, TuningAnotherSizeLeavesTheFirstOnesWinnerInForce) {
    ASSERT_EQ(run({"tune", "--budget", "6", "-j1", "--", "./app"}).status, 0);
    ASSERT_EQ(run({"tune", "--budget", "2", "-j1", "--tolerance", "0.1", "--", "./app", "half"}).status, 0);
    EXPECT_TRUE(run_takes_winner());
    const Finished exported = run({"export", "row_sums", "--size", "threads_x=64", "-o", "tuned.cu"});
    EXPECT_EQ(exported.status, 0);
    EXPECT_THAT(exported.err, Not(HasSubstr("the source has changed")));
}

TEST_F(Programs, OneLaunchThatGivesOtherOutputRulesOutItsSource) {
    for (const char* mode : {"rise", "fall"})
        EXPECT_THAT(run({"tune", "--budget", "2", "-DLIMIT=500", "--json", "--", "./app", mode}).out,
                    ContainsRegex("\"skipped\": *\"[^\"]*does not give the output"))
            << mode;
}

TEST(BudgetShares, ReachEveryHeavyKernelAndKeepNothingForThoseOutOfReach) {
    double left_s = 4;
    for (std::vector<double> gains_us{400, 300, 200, 100}; !gains_us.empty();
         gains_us.erase(gains_us.begin())) {
        const double share_s = program::first_share_s(gains_us, gains_us.size(), left_s);
        EXPECT_DOUBLE_EQ(share_s, 1);
        left_s -= share_s;
    }
    EXPECT_DOUBLE_EQ(program::first_share_s({400, 100}, 2, 60), 40);
    std::vector<double> one_heavy(100, 1);
    one_heavy.front() = 121;
    EXPECT_DOUBLE_EQ(program::first_share_s(one_heavy, 1, 60), 6);
}

}  // namespace
}  // namespace warptune::testing
