// `warptune report`: which results it takes, what it packs of them, and how it writes the file.
#include "tests/report/report_test.hpp"

namespace warptune::testing {
namespace {

class ReportCommand : public ReportTest {
protected:
    nlohmann::json subjects(const Words& options = {}) const {
        Words words{"report", "gather"};
        words.insert(words.end(), options.begin(), options.end());
        const Finished finished = run(words);
        EXPECT_EQ(finished.status, 0) << finished.err;
        const std::size_t start = finished.out.find('[', finished.out.find("id=\"subjects\""));
        return nlohmann::json::parse(finished.out.substr(start, finished.out.find("</script>") - start));
    }

    // "Orin 640", in the page's order.
    Words cases(const Words& options) const {
        Words texts;
        for (const nlohmann::json& subject : subjects(options))
            texts.push_back(subject["device"]["name"].get<std::string>() + " " +
                            subject["sizes"][0][1].get<std::string>());
        return texts;
    }
};

TEST_F(ReportCommand, TakesEverySubjectThatAgreesWithItsOptions) {
    RunInfo smooth = sample_run(512);
    smooth.subject.input = "smooth";
    smooth.subject.cache = CacheMode::warm;
    for (const RunInfo& info : {smooth, sample_run(640, 480, orin), sample_run(640), sample_run(2048)})
        store_tuned(info);
    store_run(sample_run(99), {timed(1, 5)});

    EXPECT_THAT(cases({}), ElementsAre("NVIDIA H100 2048", "NVIDIA H100 640", "Orin 640", "NVIDIA H100 512",
                                       "NVIDIA H100 99"));
    EXPECT_THAT(cases({"--size", "cols=640"}), ElementsAre("NVIDIA H100 640", "Orin 640"));
    EXPECT_THAT(cases({"--size", "cols=640", "--device", "h100"}), ElementsAre("NVIDIA H100 640"));
    EXPECT_THAT(cases({"--device", "sm_87"}), ElementsAre("Orin 640"));
    EXPECT_THAT(cases({"--input", "smooth"}), ElementsAre("NVIDIA H100 512"));
    EXPECT_THAT(cases({"--cache", "warm"}), ElementsAre("NVIDIA H100 512"));

    EXPECT_THAT(refusal({"report", "gater"}), HasSubstr("it has: gather"));
    EXPECT_THAT(refusal({"report", "gather", "--size", "cols=7"}),
                AllOf(HasSubstr("no measurements at cols=7"), HasSubstr("cols=640")));
    EXPECT_THAT(refusal({"report", "gather", "--device", "sm_75"}), HasSubstr("sm_75"));
    for (const auto& [option, value] :
         {std::pair{"--device", "TX2"}, {"--input", "noisy"}, {"--size", "n=1"}})
        EXPECT_EQ(refusal({"report", "gather", option, value}), refusal({"query", "gather", option, value}));
}

TEST_F(ReportCommand, LaysRerunsEndToEnd) {
    // The failure is out of turn, as one that the finals overrule is.
    store_run(sample_run(), {passed({{"A", 1}}, 90, 2),
                             passed({{"A", 2}}, 80, 10),
                             {.config = {{"A", 3}}, .status = Status::mismatch, .found_at_s = 4}});
    store_run(sample_run(), {passed({{"A", 4}}, 70, 1), passed({{"A", 5}, {"B", "new"}}, 60, 3)});
    const nlohmann::json subject = subjects().at(0);
    EXPECT_EQ(subject["columns"]["clock_ms"], (std::vector{2000, 10000, 10000, 11000, 13000}));
    EXPECT_EQ(subject["restarts"], std::vector{3});
    EXPECT_EQ(subject["knobs"][1]["values"], (Words{"n/a", "new"}));
}

TEST_F(ReportCommand, HoldsTheCodeThatExportWritesAndNoneOfAReplacedRun) {
    store_tuned(sample_run());
    RunInfo edited = sample_run();
    edited.subject.source_hash = "s2";
    store_tuned(edited);
    const nlohmann::json all = subjects();
    EXPECT_EQ(all.at(0)["winners"][0]["code"]["source"], run({"export", "gather", "--device", "H100"}).out);
    EXPECT_FALSE(all.at(1)["winners"][0].contains("code"));
}

TEST_F(ReportCommand, FilesAreWrittenWholeOrNotAtAll) {
    store_tuned(sample_run());
    for (const std::string command : {"report", "export"}) {
        scratch.write("out/old", "as it was");
        for (const char* file : {"out/old", "out/new"}) {
            const Finished finished =
                run_program("sh", {"-c", "ulimit -f 8 && exec \"$@\"", "sh",
                                   built_file("WARPTUNE_TESTED_COMMAND", WARPTUNE_COMMAND), command, "gather",
                                   "--device", "H100", "-o", file});
            EXPECT_EQ(finished.status, 1);
            EXPECT_THAT(finished.err, HasSubstr(std::string(file) + ": cannot write"));
        }
        EXPECT_EQ(read_bytes(scratch / "out/old"), "as it was");
        EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch / "out"), {}), 1);
    }
}

TEST_F(ReportCommand, NeverReplacesTheDatabaseOrItsLog) {
    Store tuner(database());
    store_winner(tuner, sample_run());
    std::filesystem::create_symlink("warptune.db", scratch / "link.html");
    for (const char* file : {"warptune.db", "link.html", "warptune.db-wal"})
        EXPECT_THAT(refusal({"report", "gather", "-o", file}), HasSubstr("that is the database"));
    EXPECT_EQ(subjects().size(), 1);
}

}  // namespace
}  // namespace warptune::testing
