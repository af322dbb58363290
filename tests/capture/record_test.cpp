// Surveying, recording and timing all of pipeline.cu's kernels, on the test driver.
#include "tuner/capture/record.hpp"

#include "tests/cli/tuning_test.hpp"
#include "tuner/capture/plain_run.hpp"
#include "tuner/capture/program_times.hpp"
#include "tuner/capture/survey.hpp"
#include "tuner/engine/capture.hpp"
#include "tuner/engine/compilers.hpp"
#include "tuner/worker/worker_program.hpp"

namespace warptune::testing {
namespace {

using namespace capture;
using ::testing::ElementsAre;

class Record : public TuningTest {
protected:
    void SetUp() override {
        std::filesystem::copy_file(WARPTUNE_SOURCE_DIR "/tests/capture/pipeline.cu", scratch / "app.cu");
        environment["WARPTUNE_LIBCUPTI"] = WARPTUNE_TEST_RUNTIME;
        for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
        use_worker_program(WARPTUNE_COMMAND);
        pool = open_pool({.jobs = 2});
    }
    void TearDown() override {
        for (const auto& [name, value] : environment) unsetenv(name.c_str());
    }

    UsersProgram program(const char* mode, const char* frames,
                         const std::map<std::string, std::string>& variables = {}) {
        UsersProgram result = users_program({WARPTUNE_PIPELINE_PROGRAM, mode, frames}, *pool, observer);
        result.variables.insert(variables.begin(), variables.end());
        return result;
    }

    static const SurveyedKernel& kernel(const Survey& survey, const std::string& name) {
        return survey.kernels.at(std::ranges::find(survey.kernels, name, &SurveyedKernel::name) -
                                 survey.kernels.begin());
    }

    KernelToRecord wanted(const Survey& survey, const std::string& name,
                          std::vector<std::size_t> groups = {0}) const {
        return {kernel(survey, name), std::move(groups), name.substr(0, name.find('<')), scratch / "app.cu"};
    }

    Observer observer;
    std::unique_ptr<CompilePool> pool;
};

TEST_F(Record, EitherClockSeesEveryLaunchInAndOutOfGraphs) {
    for (const char* mode : {"direct", "graph"})
        for (const std::string clock : {"CUPTI", "events"}) {
            SCOPED_TRACE(mode + (" " + clock));
            std::map<std::string, std::string> variables;
            if (clock == "events") variables["WARPTUNE_TEST_CUPTI_NEEDS_ROOT"] = "1";
            const Survey survey = survey_program(program(mode, "4", variables));
            EXPECT_EQ(survey.clock, clock);
            EXPECT_EQ(survey.ending, "");
            EXPECT_EQ(survey.launches, 24);
            ASSERT_EQ(survey.kernels.size(), 3);
            const SurveyedKernel& amplify = kernel(survey, "amplify<2>");
            EXPECT_TRUE(std::filesystem::equivalent(amplify.binary, WARPTUNE_PIPELINE_PROGRAM));
            EXPECT_NE(amplify.code, kernel(survey, "sample").code);
            ASSERT_EQ(amplify.groups.size(), 2);
            const LaunchGroup& group = amplify.groups.front();
            EXPECT_EQ(group.time.launches, 12);
            EXPECT_THAT(group.typical.value().shape.grid, ElementsAre(8, 1, 1));
            EXPECT_NE(group.typical.value().number % 4, group.other.value().number % 4) << "the same step";
            EXPECT_TRUE(group.is_warm);
            EXPECT_EQ(group.buffer_bytes, 2048);
            EXPECT_THAT(amplify.changed_bytes.at(0), ::testing::Each(0));
            EXPECT_THAT(amplify.changed_bytes.at(3), ElementsAre(1, 0, 0, 0));
        }
}

TEST_F(Record, TakesAllKernelsOfAGraphInOneRunAndTimesTheirWinners) {
    const UsersProgram app = program("graph", "4");
    const Survey survey = survey_program(app);
    const Recording recording =
        record_launches({.program = app,
                         .kernels = {wanted(survey, "amplify<2>", {0, 1}), wanted(survey, "sample"),
                                     wanted(survey, "gather_rows")},
                         .folder = scratch / "all"},
                        *pool);
    EXPECT_EQ(recording.ending, "");
    ASSERT_EQ(recording.launches.size(), 4);
    std::vector<std::string> texts;
    for (const RecordedLaunch& launch : recording.launches) {
        ASSERT_EQ(launch.refusal, "");
        texts.push_back(read_bytes(launch.problem_file));
    }
    EXPECT_THAT(texts[0],
                AllOf(HasSubstr("\"step\"]\ncache = \"warm\"\nother_launches = "),
                      HasSubstr("threads_x = 256\n"), HasSubstr(kernel(survey, "amplify<2>").code)));
    EXPECT_THAT(texts[1], AllOf(HasSubstr("name = \"amplify\""), HasSubstr("threads_x = 32\n")));
    EXPECT_THAT(texts[2], HasSubstr("image = { texture = \"linear\""));
    EXPECT_THAT(texts[3],
                AllOf(HasSubstr("holds_pointers = true"), ::testing::ContainsRegex("\nvisits = .* expect")));
    // All four kernels' launches see the image, as texels, output, input or a row.
    std::set<std::string> contents;
    std::uint64_t size_bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(scratch / "all/data")) {
        EXPECT_TRUE(contents.insert(read_bytes(entry.path())).second) << entry.path() << " is kept twice";
        size_bytes += entry.file_size();
    }
    EXPECT_EQ(recording.data_bytes, size_bytes);

    const ProgramTimes times = time_program(app, {});
    EXPECT_EQ(times.total_ns, survey.total_ns);
    EXPECT_EQ(times.kernels.at(0).symbol, survey.kernels.at(0).symbol);
    EXPECT_EQ(times.kernels.at(0).replaced_launches, 0);
    EXPECT_EQ(time_program(program("direct", "1000000000"), {.most_launches = 12}).total_ns,
              survey.total_ns / 2);

    ASSERT_GT(json({"tune", "all/amplify.toml", "--budget", "8"})["best"]["speedup"], 1);
    for (const char* cupti : {WARPTUNE_TEST_RUNTIME, "off"}) {
        const UsersProgram timed = program("graph", "4", {{"WARPTUNE_LIBCUPTI", cupti}});
        const ProgramTimes tuned = time_program(timed, {.database = scratch / "warptune.db"});
        EXPECT_EQ(tuned.ending, "");
        ASSERT_EQ(tuned.kernels.size(), 3) << "a winner's time is its original's";
        for (const TimedKernel& one : tuned.kernels)
            EXPECT_EQ(one.replaced_launches >= 12, one.symbol == kernel(survey, "amplify<2>").symbol)
                << cupti;
        EXPECT_LT(tuned.total_ns, time_program(timed, {}).total_ns) << cupti;
    }
}

TEST_F(Record, TheHostsClockSeesLaunchesInAndOutOfGraphs) {
    for (const char* mode : {"direct", "graph"}) {
        const ProgramTimes times = time_program(program(mode, "2"), {.by_hosts_clock = true});
        EXPECT_EQ(times.ending, "") << mode;
        EXPECT_GT(times.host_ns, 0) << mode;
        EXPECT_THAT(times.kernels, ::testing::IsEmpty()) << mode;
    }
    EXPECT_EQ(time_program(program("direct", "0"), {.by_hosts_clock = true}).host_ns, 0);
}

TEST_F(Record, APlainRunHasNoRecorderAndKeepsTheLastLinesOfBothOutputs) {
    UsersProgram app = program("direct", "1");
    app.words = {"sh", "-c", R"(seq 100000 300000; echo "[${LD_PRELOAD##*/}] [${WARPTUNE_DB##*/}]" >&2)"};
    const std::string output = run_plainly(app, std::nullopt).output;
    EXPECT_THAT(output, ::testing::EndsWith("300000\n[] []\n"));
    EXPECT_NEAR(output.size(), 1 << 20, 8);
    EXPECT_EQ(output.find('\n'), 6);
    EXPECT_THAT(run_plainly(app, "winners.db").output,
                ::testing::EndsWith("[libwarptune_preload.so] [winners.db]\n"));
    app.words.back() = "exit 3";
    EXPECT_EQ(run_plainly(app, std::nullopt).ending, "exit status 3");
}

TEST_F(Record, APlainRunKeepsItsPatchesAndItsOutputsApart) {
    UsersProgram app = program("direct", "1");
    app.words = {"sh", "-c", R"(printf 'a 1'; echo "[$WARPTUNE_PATCH]" > /dev/stderr; printf '2 ms')"};
    EXPECT_EQ(run_plainly(app, std::nullopt).output, "a 12 ms\n[]\n");
    EXPECT_EQ(run_plainly(app, "winners.db").output, "a 12 ms\n[]\n");
}

TEST_F(Record, StopsALongProgramAndRefusesOnlyWhatItMust) {
    const UsersProgram app = program("direct", "1000000000", {{"WARPTUNE_TEST_OLD_RUNTIME", "1"}});
    const Survey survey = survey_program(app, 0.1);
    EXPECT_TRUE(survey.was_stopped);
    KernelToRecord elsewhere = wanted(survey, "sample");
    elsewhere.source = scratch / "missing.cu";
    KernelToRecord amplify = wanted(survey, "amplify<2>");
    // As a driver before CUDA 12.4 leaves it.
    amplify.kernel.knows_parameters = false;
    amplify.kernel.changed_bytes.clear();
    const Recording recording = record_launches({.program = app,
                                                 .kernels = {elsewhere, amplify},
                                                 .folder = scratch / "some",
                                                 .stop_when_recorded = true},
                                                *pool);
    EXPECT_THAT(recording.launches.at(0).refusal, HasSubstr("missing.cu"));
    ASSERT_EQ(recording.launches.at(1).refusal, "");
    EXPECT_THAT(read_bytes(recording.launches[1].problem_file), HasSubstr("varying = [\"n\", \"step\"]"));

    const Recording cramped = record_launches({.program = app,
                                               .kernels = {amplify},
                                               .folder = scratch / "some",
                                               .most_bytes = 1500,
                                               .stop_when_recorded = true},
                                              *pool);
    EXPECT_THAT(cramped.launches.at(0).refusal, HasSubstr("does not fit on disk"));
    EXPECT_TRUE(std::filesystem::exists(recording.launches[1].problem_file));
}

}  // namespace
}  // namespace warptune::testing
