// The commands on a full disk, and the `db` commands as a user runs them.
#include "db/sqlite.hpp"
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class FullDisk : public TuningTest {
protected:
    // A write that would take a file past that size fails.
    Finished run_within(int kibibytes, Words words) const {
        const std::string script = fmt::format(R"(ulimit -f {}; trap '' XFSZ; exec "$0" "$@")", kibibytes);
        words.insert(words.begin(), {"-c", script, WARPTUNE_COMMAND});
        return run_program("bash", words);
    }
};

TEST_F(FullDisk, EndsATunerWithItsResultsKeptAndLeavesAnExportAsItWas) {
    write_doubling("", 24);
    const Finished stopped = run_within(200, {"tune", "p.toml", "--budget", "all"});
    EXPECT_EQ(stopped.status, 1);
    EXPECT_THAT(stopped.err, HasSubstr("check that the disk has room"));
    const int kept = json({"db", "check"})["measurements"];
    EXPECT_GT(kept, 0);
    const nlohmann::json rerun = tune({"--budget", "all"});
    EXPECT_EQ(rerun["reused"], kept);
    EXPECT_EQ(rerun["counts"]["ok"], 24);

    for (const char* command : {"export", "results"}) {
        scratch.write("out.t4", "as it was");
        EXPECT_EQ(run_within(1, {command, "p", "-o", "out.t4"}).status, 1);
        EXPECT_EQ(read_bytes(scratch / "out.t4"), "as it was");
    }
}

class DbCommands : public CommandTest {
protected:
    void SetUp() override {
        for (const std::string name : {"format_1", "format_2"})
            execute(name + ".db", read_bytes(project_file("tests/db/" + name + ".sql")));
    }

    void execute(const std::string& file, const std::string& statements) const {
        sql::Connection(scratch / file, sql::Access::write).execute(statements);
    }
};

TEST_F(DbCommands, MergeListPruneAndCheck) {
    EXPECT_EQ(json({"db", "merge", "format_1.db", "format_2.db"})["runs_added"], 2);
    const nlohmann::json listed = json({"db", "list", "gather"});
    ASSERT_EQ(listed.size(), 1U);
    EXPECT_EQ(listed[0]["state"], "current");
    EXPECT_EQ(listed[0]["measurements"], 7);
    EXPECT_EQ(listed[0]["winners"]["relaid"]["time_us"], 50);
    EXPECT_THAT(run({"db", "list"}).out,
                AllOf(HasSubstr("inset on NVIDIA H100"), HasSubstr("50.0 us, 2.00x")));

    execute("warptune.db",
            "UPDATE runs SET started_at_ms = 1, finished_at_ms = (strftime('%s') - 3 * 86400) * 1000");
    EXPECT_EQ(json({"db", "prune", "--older-than", "4d"})["removed"]["measurements"], 0);
    EXPECT_EQ(json({"db", "prune", "gather", "--older-than", "2d"})["spared_winners"], 2);
    EXPECT_EQ(json({"db", "prune", "--device", "h100", "--dry-run"})["removed"]["winners"], 3);
    EXPECT_EQ(json({"db", "prune", "inset", "--older-than", "2d", "--winners"})["removed"]["winners"], 1);
    EXPECT_EQ(json({"db", "check"})["winners"], 2);

    execute("warptune.db", "UPDATE winners SET plan = x'FF'");
    const Finished damaged = run({"db", "check", "warptune.db", "--json"});
    EXPECT_EQ(damaged.status, 2);
    EXPECT_EQ(nlohmann::json::parse(damaged.out)["problems"].size(), 2U);
    EXPECT_THAT(damaged.err, HasSubstr("warptune.db: the database is damaged (winners, row"));
}

TEST_F(DbCommands, WrongUsageIsNamedAndMakesNoFile) {
    const std::vector<std::pair<Words, const char*>> cases{
        {{"db"}, "db prune [NAME]"},
        {{"db", "merg"}, "did you mean 'db merge'?"},
        {{"db", "merge"}, "SOURCE is missing"},
        {{"db", "merge", "format_1.db", "none.db"}, "none.db: no such database"},
        {{"db", "prune"}, "say what to remove"},
        {{"db", "prune", "--older-than", "30"}, "such as 30d"},
        {{"db", "prune", "--older-than", "6m"}, "such as 30d"},
        {{"db", "prune", "--superseded", "--winners"}, "needs a NAME or --device"},
        {{"db", "prune", "--losers"}, "no such database"},
        {{"db", "list", "gathe", "--db", "format_1.db"}, "it has: gather"}};
    for (const auto& [words, message] : cases) EXPECT_THAT(refusal(words), HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(scratch / "warptune.db"));
}

}  // namespace
}  // namespace warptune::testing
