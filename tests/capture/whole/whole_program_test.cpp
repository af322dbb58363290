// `warptune tune -- PROGRAM`, and then `warptune run`, on the program in this folder.
#include "tests/cli/tuning_test.hpp"
#include "tests/report/browser.hpp"

namespace warptune::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::UnorderedElementsAre;

class WholeProgram : public TuningTest {
protected:
    // The sources are copied first, so that they are the older.
    void SetUp() override {
        environment["WARPTUNE_LIBCUPTI"] = WARPTUNE_TEST_RUNTIME;
        environment["LD_LIBRARY_PATH"] = scratch / "build";
        fs::copy(WARPTUNE_SOURCE_DIR "/tests/capture/whole", scratch / "src", fs::copy_options::recursive);
        fs::create_directory(scratch / "build");
        const fs::path built = fs::path(WARPTUNE_WHOLE_PROGRAM).parent_path();
        for (const char* file : {"left.o", "right.o", "library.o", "libwhole_library.so", "whole_program"})
            fs::copy_file(built / file, scratch / "build" / file);
    }

    void write_compile_commands() const {
        nlohmann::json entries;
        for (const auto& [name, options] :
             {std::pair{"left", ""}, {"right", "-DLEAST=0"}, {"library", "-I../src/include"}})
            entries.push_back(
                {{"directory", scratch / "build"},
                 {"file", fmt::format("../src/{}.cu", name)},
                 {"command", fmt::format("nvcc -gencode=arch=compute_75,code=compute_75 --no-compress "
                                         "{0} -c ../src/{1}.cu -o {1}.o",
                                         options, name)}});
        scratch.write("build/compile_commands.json", entries.dump());
    }

    static Words command(Words options, const Words& arguments = {}) {
        options.insert(options.begin(), "tune");
        options.insert(options.end(), {"--", "build/whole_program"});
        options.insert(options.end(), arguments.begin(), arguments.end());
        return options;
    }

    // By name, and the program's own figures under "".
    std::map<std::string, nlohmann::json> tune_program(Words options) const {
        options.emplace_back("--json");
        const Finished finished = run(command(options));
        if (finished.status != 0) throw std::runtime_error(finished.err);
        const nlohmann::json result = nlohmann::json::parse(finished.out);
        std::map<std::string, nlohmann::json> kernels{{"", result["program"]}};
        for (const nlohmann::json& kernel : result["kernels"]) kernels[kernel["name"]] = kernel;
        return kernels;
    }

    void replace_in(const std::string& file, const std::string& from, const std::string& to) const {
        std::string text = read_bytes(scratch / file);
        scratch.write(file, text.replace(text.find(from), from.size(), to));
        fs::last_write_time(scratch / file, fs::file_time_type::clock::now() + std::chrono::seconds(1));
    }
};

TEST_F(WholeProgram, TunesEachKernelFromItsOwnSourceAndRunGivesTheSameOutput) {
    write_compile_commands();
    auto kernels = tune_program({"--budget", "18", "--coverage", "100", "--bit-identical"});
    ASSERT_EQ(kernels.size(), 4);
    double shares = 0;
    int tried = 0;
    for (const auto& [name, file] : {std::pair{"left.step", "src/left.cu"},
                                     {"right.step", "src/right.cu"},
                                     {"scale_3", "src/library.cu"}}) {
        const nlohmann::json& kernel = kernels.at(name);
        ASSERT_EQ(kernel["skipped"], nullptr) << name;
        EXPECT_THAT(kernel["source"].get<std::string>(), EndsWith(file));
        shares += kernel["share"].get<double>();
        tried += kernel["measured"].get<int>();
    }
    EXPECT_NEAR(shares, 1, 1e-9);
    EXPECT_LE(tried, 18);
    EXPECT_EQ(kernels["left.step"]["launches"], 2);
    EXPECT_EQ(kernels["scale_3"]["other_shapes"].size(), 1);
    for (const char* name : {"left.step", "right.step"}) {
        const double alone = kernels[name]["best"]["speedup"];
        EXPECT_EQ(kernels[name]["replaced"], true) << name;
        EXPECT_NEAR(kernels[name]["in_program"]["speedup"].get<double>(), alone, 0.05 * alone) << name;
    }
    EXPECT_GT(kernels[""]["speedup"], 1.01);

    for (const char* size : {"256", "400"}) {
        const Finished tuned = run({"run", "--", "build/whole_program", size});
        EXPECT_EQ(tuned.status, 0) << tuned.err;
        EXPECT_EQ(tuned.out, run_program("build/whole_program", {size}).out);
    }

    // A rerun needs no source, and its argument is text to the page.
    fs::remove_all(scratch / "src");
    const std::string markup = "</script><img src=x>@SUBJECTS@@PROGRAM@";
    const Finished again = run(command({"--coverage", "100"}, {"256", markup}));
    EXPECT_THAT(again.err, ::testing::Not(HasSubstr("Tuning")));
    EXPECT_THAT(again.out, AllOf(::testing::ContainsRegex("left.step .*% .* us .* us .*x"),
                                 ::testing::ContainsRegex("the program .*x\n"), HasSubstr("unchanged")));
    const auto chromium = find_chromium();
    if (!chromium) return;
    Browser page(*chromium);
    page.open(scratch / "whole_program.warptune.html");
    EXPECT_THAT(page.texts("h1"), ElementsAre(HasSubstr(markup)));
    EXPECT_THAT(page.texts("#kernels a"), UnorderedElementsAre("left.step", "right.step", "scale_3"));
    page.click("#kernels a");
    EXPECT_THAT(page.texts("h1"), ElementsAre(HasSubstr("left.step on")));
    EXPECT_THAT(page.complaints(), ::testing::IsEmpty());
}

TEST_F(WholeProgram, TheTableEndsWithTheTimesThatTheProgramPrints) {
    write_compile_commands();
    // A simulated GPU gets no such table. This one is so slow that the host's clock is not asked.
    environment["WARPTUNE_TEST_NAME"] = "Made-up GPU";
    environment["WARPTUNE_TEST_SLOWNESS"] = "500";
    const Finished finished =
        run({"tune", "--budget", "6", "--coverage", "1", "--", "sh", "-c",
             R"(build/whole_program; [ "$LD_PRELOAD" ] && echo "solve: 2 ms" || echo "solve: 5 ms")"});
    EXPECT_THAT(finished.out, ::testing::ContainsRegex("own timers, .*\n\n  solve  5000 us  2000 us  2.50x"))
        << finished.err;
}

TEST_F(WholeProgram, RunTakesTheWinnersForEnergyOnlyOnRequest) {
    write_compile_commands();
    environment["WARPTUNE_LIBNVML"] = WARPTUNE_TEST_DRIVER;
    const auto routes = [&](const std::string& objective) {
        const Finished tuned =
            run({"run", "--routes", "--objective", objective, "--", "build/whole_program"});
        EXPECT_EQ(tuned.out, run_program("build/whole_program", {}).out);
        return tuned.err;
    };
    const Words options{"--budget", "6", "--coverage", "1", "--cache", "warm"};
    EXPECT_EQ(tune_program(options).at("left.step")["energy_s"], 0);
    EXPECT_THAT(routes("time"), HasSubstr(" tuned "));
    EXPECT_THAT(routes("energy"), ::testing::Not(::testing::ContainsRegex(" tuned +[0-9]")));

    Words for_energy = options;
    for_energy.insert(for_energy.end(), {"--objective", "energy"});
    const nlohmann::json kernel = tune_program(for_energy).at("left.step");
    EXPECT_GT(kernel["best_energy"]["energy_gain"], 1.1);
    EXPECT_EQ(kernel["energy_withdrawn"], nullptr);
    EXPECT_THAT(routes("energy"), ::testing::ContainsRegex(" tuned +2"));
    EXPECT_THAT(
        run(command(for_energy)).out,
        AllOf(HasSubstr("unchanged"), ::testing::ContainsRegex("left.step .* J \\(.* J \\(.* J \\(")));

    if (const auto chromium = find_chromium()) {
        Browser page(*chromium);
        page.open(scratch / "whole_program.warptune.html");
        page.click("#kernels a");
        EXPECT_THAT(page.texts("#result h3"), ::testing::IsSupersetOf({"Energy a launch", "Energy winner"}));
        EXPECT_THAT(page.complaints(), ::testing::IsEmpty());
    }

    // A stricter tuning for time must not leave the looser winner for energy in use.
    tune_program({"--budget", "2", "--coverage", "1", "--cache", "warm", "--bit-identical"});
    EXPECT_THAT(routes("energy"), HasSubstr("it was verified with a wider tolerance"));
}

TEST_F(WholeProgram, TakesANewerSourceOnlyIfItCompilesToTheSameCode) {
    write_compile_commands();
    replace_in("src/left.cu", "// right.cu", "// Only a comment is new. right.cu");
    // The program's data cannot tell this one from the old.
    replace_in("src/right.cu", "LEAST)", "LEAST - 1)");
    fs::remove(scratch / "src/library.cu");
    auto kernels = tune_program({"--budget", "1", "--coverage", "100"});
    EXPECT_EQ(kernels.at("left.step")["skipped"], nullptr);
    std::vector<std::string> reasons;
    for (auto& [name, kernel] : kernels)
        if (kernel["skipped"].is_string()) reasons.push_back(kernel["skipped"]);
    EXPECT_THAT(reasons, UnorderedElementsAre(
                             HasSubstr("src/right.cu is newer than build/right.o"),
                             HasSubstr("no source was found for this kernel of libwhole_library.so")));
    EXPECT_EQ(kernels.at("scale_3")["best"], nullptr);
    EXPECT_GT(kernels.at("scale_3")["share"], 0);
}

TEST_F(WholeProgram, WithNoRecordOfTheBuildItFindsHeadersAndConfusesNoNamesakes) {
    auto kernels = tune_program({"--budget", "1", "--coverage", "100", "-DLEAST=-1"});
    EXPECT_EQ(kernels.at("scale_3")["skipped"], nullptr);
    int rivals = 0;
    for (auto& [name, kernel] : kernels)
        rivals += kernel["skipped"].dump().find("src/left.cu and src/right.cu") != std::string::npos;
    EXPECT_EQ(rivals, 2);

    // One file cannot be the source of both, though it replays both.
    std::vector<std::string> reasons;
    for (auto& [name, kernel] : tune_program(
             {"--budget", "2", "--source", "src/left.cu", "--nvcc=-gencode=arch=compute_75,code=compute_75"}))
        if (name.find("step") != std::string::npos) reasons.push_back(kernel["skipped"].dump());
    EXPECT_THAT(reasons, UnorderedElementsAre("null", HasSubstr("has 2 kernels of this name")));
}

TEST_F(WholeProgram, RefusesWrongOptionsBeforeItRunsTheProgram) {
    for (const auto& [options, message] : std::vector<std::pair<Words, std::string>>{
             {{"--coverage", "0"}, "from 1 to 100"},
             {{"--source", "nowhere"}, "there is no nowhere"},
             {{"--compile-commands", "src/left.cu"}, "not a list of compile commands"},
             {{"--kernel", "step"}, "one kernel's source"},
             {{"--device", "0"}, "CUDA_VISIBLE_DEVICES"}})
        EXPECT_THAT(refusal(command(options)), AllOf(HasSubstr(message), ::testing::Not(HasSubstr("sum"))));
    EXPECT_THAT(refusal({"tune", "gather", "--coverage", "50"}), HasSubstr("goes with a whole program"));
    EXPECT_THAT(refusal({"tune", "--", "./missing"}), HasSubstr("cannot run ./missing"));
}

}  // namespace
}  // namespace warptune::testing
