// Whatever goes wrong costs one variant at most, and nothing that was measured.
#include <sqlite3.h>
#include <sys/file.h>

#include <csignal>
#include <thread>

#include "db/catalog.hpp"
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

constexpr int many_modes = 60;

class Survival : public TuningTest {
protected:
    void SetUp() override { write_doubling("if (n == -MODE - 1) out[1] = MODE;", many_modes); }

    void cue(const std::string& what) {
        environment["WARPTUNE_TEST_CUE"] = what;
        environment["WARPTUNE_TEST_CUE_ONCE"] = scratch / "cued";
    }

    std::int64_t stored() const {
        try {
            const auto entries = Catalog(scratch / "warptune.db").list();
            return entries.empty() ? 0 : entries.front().measurements;
        } catch (const std::runtime_error&) {
            return 0;  // not made yet
        }
    }

    template <class Condition>
    static bool eventually(Condition holds) {
        for (int k = 0; k < 12000 && !holds(); k++)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        return holds();
    }

    // MODE 30 spins for some seconds, so the search is certain to be under way for that long.
    pid_t start_long_search() {
        write_doubling(
            "if (MODE == 30 && i == 0) for (long long t = clock64(); clock64() - t < 8000000000LL;) {}",
            many_modes);
        environment["WARPTUNE_TEST_MARK"] = scratch.folder();
        const pid_t tuner = start({"tune", "p.toml", "--budget", "all", "--timeout", "2s", "--json"});
        EXPECT_TRUE(eventually([&] { return stored() >= 5; }));
        return tuner;
    }

    // The processes that inherited this test's mark, and whose command line has `role` in it.
    std::vector<pid_t> workers(std::string_view role = "worker") const {
        std::vector<pid_t> found;
        for (const auto& process : std::filesystem::directory_iterator("/proc")) {
            const pid_t id = std::atoi(process.path().filename().c_str());
            if (id > 0 && read_bytes(process.path() / "cmdline").find(role) != std::string::npos &&
                read_bytes(process.path() / "environ")
                        .find("WARPTUNE_TEST_MARK=" + scratch.folder().string()) != std::string::npos)
                found.push_back(id);
        }
        return found;
    }
};

TEST_F(Survival, AfterKillNoWorkerIsLeftAndARerunGoesOn) {
    const pid_t tuner = start_long_search();
    EXPECT_GE(workers().size(), 2u);
    kill(tuner, SIGKILL);
    EXPECT_EQ(finish(tuner).status, 128 + SIGKILL);
    EXPECT_TRUE(eventually([&] { return workers().empty(); }));

    const std::int64_t kept = stored();
    const nlohmann::json rerun = tune({"--budget", "all", "--timeout", "2s"});
    EXPECT_EQ(rerun["reused"], kept);
    EXPECT_EQ(rerun["measured"], many_modes - kept);
    EXPECT_EQ(tune({"--budget", "all", "--timeout", "2s"})["measured"], 0);
    EXPECT_EQ(tune({"--budget", "all", "--timeout", "1s"})["measured"], 1)
        << "a timeout holds for its own limit";
    EXPECT_EQ(tune({"--budget", "3", "--fresh"})["measured"], 3);
}

TEST_F(Survival, CtrlCEndsWithTheBestSoFar) {
    const pid_t tuner = start_long_search();
    kill(tuner, SIGINT);
    const Finished finished = finish(tuner);
    ASSERT_EQ(finished.status, 0) << finished.err;
    const auto result = nlohmann::json::parse(finished.out);
    EXPECT_EQ(result["ended"], "interrupted");
    EXPECT_EQ(result["counts"]["compile_error"], 0) << "a cancelled compile is no verdict";
    EXPECT_EQ(json({"query", "p"})["config"], result["best"]["config"]);
}

TEST_F(Survival, WorkersKilledFromOutsideCostNothing) {
    const pid_t tuner = start_long_search();
    for (const pid_t worker : workers()) kill(worker, SIGKILL);
    const Finished finished = finish(tuner);
    ASSERT_EQ(finished.status, 0) << finished.err;
    const auto result = nlohmann::json::parse(finished.out);
    EXPECT_EQ(result["counts"]["ok"], many_modes - 1);
    EXPECT_EQ(result["counts"]["timeout"], 1);
}

TEST_F(Survival, ATunerWaitsWhileAnotherHasTheGpu) {
    tune({"--budget", "1"});
    int held = -1;
    for (const auto& file : std::filesystem::directory_iterator(scratch.folder()))
        if (file.path().extension() == ".lock") held = open(file.path().c_str(), O_RDONLY | O_CLOEXEC);
    ASSERT_EQ(flock(held, LOCK_EX), 0);

    const pid_t tuner = start({"tune", "p.toml", "--budget", "3"});
    const std::string waiter = fmt::format("-> FLOCK  ADVISORY  WRITE {} ", tuner);
    EXPECT_TRUE(eventually([&] { return read_bytes("/proc/locks").find(waiter) != std::string::npos; }));
    EXPECT_EQ(stored(), 1);
    close(held);
    EXPECT_EQ(finish(tuner).status, 0);
    EXPECT_EQ(stored(), 3);
}

TEST_F(Survival, RunningOutOfMemoryCostsOneVariant) {
    cue("cuModuleLoadData:6:error=2");
    const nlohmann::json result = tune({"--budget", "6"});
    EXPECT_EQ(result["counts"]["resource_limit"], 1);
    EXPECT_EQ(result["counts"]["ok"], 5);
    EXPECT_EQ(tune({"--budget", "6"})["counts"]["ok"], 6) << "it was not the variant's fault";
}

TEST_F(Survival, ACompileThatPassesItsDeadlineCostsOneVariant) {
    // Each macro doubles the one before it: 2^14 calls to inline take far over the deadline.
    std::string statements = "\n#define S0 v = sinf(v) + in[i];\n";
    for (int k = 1; k <= 14; k++) statements += fmt::format("#define S{0} S{1} S{1}\n", k, k - 1);
    write_doubling(statements + "#if MODE == 1\n float v = 0; S14 if (v == 7) return;\n#endif", 3);
    const nlohmann::json result = tune({"--compile-timeout", "4s"});
    EXPECT_THAT(fate(result, 1), HasSubstr("compile_error: the compiler took over 4 s (--compile-timeout)"));
    EXPECT_EQ(result["counts"]["ok"], 2);
}

TEST_F(Survival, ChangingTheSourceOrTheDriverMeasuresAgain) {
    EXPECT_EQ(tune({"--budget", "3"})["measured"], 3);
    EXPECT_EQ(tune({"--budget", "5"})["measured"], 2);
    environment["WARPTUNE_TEST_DRIVER_VERSION"] = "99000";
    EXPECT_THAT(json({"query", "p"})["stale"].get<std::string>(), HasSubstr("driver"));
    EXPECT_EQ(tune({"--budget", "2"})["measured"], 2);
    write_doubling("", many_modes);
    EXPECT_EQ(tune({"--budget", "2"})["measured"], 2);
}

TEST_F(Survival, TimesStoredOnABusyDeviceDoNotHideTheWinner) {
    write_doubling("if (MODE != 2) out[i] = in[i * 33 % n], __threadfence();", 3);
    tune();
    sqlite3* database = nullptr;
    sqlite3_open((scratch / "warptune.db").c_str(), &database);
    EXPECT_EQ(
        sqlite3_exec(database, "UPDATE measurements SET time_us = 50 * time_us", nullptr, nullptr, nullptr),
        SQLITE_OK);
    sqlite3_close(database);
    const nlohmann::json result = tune();
    EXPECT_EQ(result["best"]["config"]["MODE"], 2);
    EXPECT_THAT(result["warnings"].dump(), HasSubstr("--fresh"));
}

TEST_F(Survival, AReadOnlyBufferIsNeverCopied) {
    environment["WARPTUNE_TEST_PEAK_FILE"] = scratch / "peak";
    constexpr std::size_t table_bytes = 64 * 32 * 512 * 4;
    json({"tune", "gather", "--size", "cols=64,rows=32,levels=512", "--budget", "4", "--max-memory", "6MiB"});
    EXPECT_THAT(std::stoull(read_bytes(scratch / "peak")),
                AllOf(::testing::Gt(table_bytes), ::testing::Le(6u << 20)));
}

}  // namespace
}  // namespace warptune::testing
