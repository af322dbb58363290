// Tuning under Open MPI's launcher, on this machine alone.
#include <csignal>

#include "tests/cluster/sharing_test.hpp"

namespace warptune::testing {
namespace {

class Ranks : public SharingTest {
protected:
    void SetUp() override {
        if (run_program(WARPTUNE_MPIEXEC, {"--version"}).out.find("open-mpi.org") == std::string::npos)
            GTEST_SKIP() << "built without Open MPI";
        SharingTest::SetUp();
        // Open MPI does not free all that it allocates.
        environment["LSAN_OPTIONS"] = "detect_leaks=0";
    }

    // A rank for each entry, which has the settings of its environment.
    pid_t start_job(const std::vector<Words>& ranks, const Words& more = {}) const {
        Words words{"--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
        for (const auto& [name, value] :
             {std::pair{"pml", "ob1"}, {"btl", "self,vader"}, {"oob_tcp_if_include", "lo"}})
            words.insert(words.end(), {"--mca", name, value});
        const std::string command = built_file("WARPTUNE_TESTED_COMMAND", WARPTUNE_COMMAND);
        for (const Words& settings : ranks) {
            words.insert(words.end(), {"-n", "1", "env"});
            for (const Words& part : {settings, Words{command}, tune_all(more), Words{"--json", ":"}})
                words.insert(words.end(), part.begin(), part.end());
        }
        words.pop_back();
        return start_program(WARPTUNE_MPIEXEC, words);
    }

    // It parses only if one rank printed.
    nlohmann::json result_of(pid_t job) const {
        const Finished finished = finish(job);
        if (finished.status != 0) throw std::runtime_error(finished.err);
        return nlohmann::json::parse(finished.out);
    }

    // One that is certain to be under way for some seconds.
    pid_t start_slow_job() const {
        const std::int64_t before = rows();
        const pid_t job = start_job(std::vector(2, Words{"WARPTUNE_TEST_SAMPLE_MS=60"}));
        wait_for_rows(before + 2);
        return job;
    }
};

TEST_F(Ranks, FourMeasureEachConfigurationOnceAndFindTheWinnerOfOne) {
    environment["WARPTUNE_TEST_DEVICES"] = "4";
    environment["WARPTUNE_TEST_SLOWNESS"] = "10000,15000,10200,9800";
    const nlohmann::json result = result_of(start_job(std::vector<Words>(4)));
    expect_whole_search(result);
    ASSERT_EQ(result["gpus"].size(), 4u);
    for (int rank = 0; rank < 4; rank++)
        EXPECT_THAT(result["gpus"][rank]["name"].get<std::string>(),
                    HasSubstr(fmt::format("GPU {0} of rank {0} on ", rank)));
    EXPECT_THAT(result["warnings"].dump(), HasSubstr("on GPU 1 of rank 1"));

    // The best variant fell to the slow card, where it took longer than any other did elsewhere.
    const Catalog catalog(scratch / "warptune.db");
    for (const Measurement& measurement : catalog.measurements(catalog.list().front().run.id)) {
        if (measurement.config.at("MODE") != Value(best_mode)) continue;
        EXPECT_THAT(measurement.other_gpu, HasSubstr("GPU 1"));
        EXPECT_GT(measurement.time_us.value, 1.1 * result["original"]["time_us"].get<double>());
    }

    const nlohmann::json resumed = json(tune_all());
    EXPECT_EQ(resumed["measured"], 0);
    EXPECT_EQ(resumed["best"], result["best"]);
    EXPECT_EQ(json(tune_all({"--fresh"}))["best"], result["best"]);
}

TEST_F(Ranks, AJobThatIsKilledOrInterruptedGoesOnFromTheDatabase) {
    const pid_t killed = start_slow_job();
    kill(children_of(killed).at(1), SIGKILL);
    EXPECT_NE(finish(killed).status, 0);
    const std::int64_t kept = rows();

    const pid_t job = start_slow_job();
    kill(job, SIGUSR1);
    const nlohmann::json interrupted = result_of(job);
    EXPECT_EQ(interrupted["ended"], "interrupted");
    EXPECT_EQ(interrupted["reused"], kept);
    expect_whole_search(result_of(start_job(std::vector<Words>(2))));
}

TEST_F(Ranks, ThoseThatDifferOrLoseTheirGpuAreNamedAndDoneWithout) {
    environment["WARPTUNE_TEST_DEVICES"] = "2";
    lose_gpu(1);
    const nlohmann::json result =
        result_of(start_job({{},
                             {},
                             {"WARPTUNE_TEST_NAME=Other"},
                             {"WARPTUNE_TEST_DRIVER_VERSION=99000", "WARPTUNE_TEST_CUE="}}));
    expect_whole_search(result);
    EXPECT_THAT(result["warnings"].dump(),
                AllOf(::testing::ContainsRegex("GPU 1 of rank 1 on [^ ]* was lost"),
                      ::testing::ContainsRegex("rank 2 on [^ ]* is left out: its device is Other"),
                      ::testing::ContainsRegex("rank 3 on [^ ]* is left out: its driver is for CUDA 99.0")));
}

TEST_F(Ranks, LosingTheGpuOfTheFinalsEndsTheJobAndBlamesNoVariant) {
    environment["WARPTUNE_TEST_DEVICES"] = "2";
    lose_gpu(0);
    const Finished finished = finish(start_job(std::vector<Words>(2)));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, ::testing::ContainsRegex("GPU 0 of rank 0 on [^ ]* was lost"));
    environment.erase("WARPTUNE_TEST_CUE");
    expect_whole_search(json(tune_all({"--device", "1"})));
}

TEST_F(Ranks, OneWithAnotherSourceIsRefused) {
    scratch.write("other/p.toml", read_bytes(scratch / "p.toml"));
    scratch.write("other/k.cu", "#define threadIdx blockIdx\n" + read_bytes(scratch / "k.cu"));
    const Finished finished = finish(start_job({{}, {"--chdir=other"}}));
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, ::testing::ContainsRegex("rank 1 on [^ ]* differs from rank 0 in its source"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "warptune.db"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "other/warptune.db"));
}

TEST_F(Ranks, AnErrorOnOneEndsTheJob) {
    const Finished finished = finish(start_job({{}, {"WARPTUNE_TEST_DEVICES=0"}}));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, ::testing::ContainsRegex("warptune: rank 1 on [^ ]*: no GPU"));
    EXPECT_EQ(finished.out, "");
}

using Launcher = SharingTest;

TEST_F(Launcher, WithoutMpiSaysSoAndCanRunIndependentTuners) {
    environment["SLURM_STEP_NUM_TASKS"] = "3";
    environment["WARPTUNE_LIBMPI"] = scratch / "no-libmpi.so";
    const Finished finished = run(tune_all());
    EXPECT_NE(finished.status, 0);
    EXPECT_THAT(finished.err, AllOf(HasSubstr("one of 3 ranks"), HasSubstr("--no-mpi")));
    expect_whole_search(json(tune_all({"--no-mpi"})));
}

}  // namespace
}  // namespace warptune::testing
