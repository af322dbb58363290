// `warptune tune`, `warptune apply | patch -p1` and a plain rebuild, on the test driver.
#include <algorithm>
#include <regex>

#include "tests/cli/tuning_test.hpp"
#include "tests/support/test_runtime.hpp"

namespace warptune::testing {
namespace {

using ::testing::Not;

class Apply : public TuningTest {
protected:
    void SetUp() override { environment["WARPTUNE_LIBCUPTI"] = WARPTUNE_TEST_RUNTIME; }

    void copy_here(const char* folder) const {
        std::filesystem::copy(project_file(folder), scratch.folder(),
                              std::filesystem::copy_options::recursive);
    }

    Finished succeed(const Finished& finished) const {
        if (finished.status != 0) throw std::runtime_error(finished.out + finished.err);
        return finished;
    }

    void build(Words words) const {
        words.insert(words.end(),
                     {"-Xcompiler", "-Wall,-Wextra,-Wshadow", "-Werror", "all-warnings", "-o", "app"});
        succeed(run_program(WARPTUNE_NVCC, on_test_runtime(words, 75)));
    }

    std::string apply_with_patch() const {
        std::string diff = succeed(run({"apply"})).out;
        succeed(run_program("patch", {"-p1", "-i", scratch.write("changes.diff", diff)}));
        return diff;
    }

    Finished run_app(const char* mode, const Words& arguments = {}) {
        environment["WARPTUNE_PATCH"] = mode;
        Finished finished = succeed(run_program("./app", arguments));
        environment.erase("WARPTUNE_PATCH");
        return finished;
    }

    void replace_in(const std::string& file, const std::string& from, const std::string& to) const {
        std::string text = read_bytes(scratch / file);
        scratch.write(file, text.replace(text.find(from), from.size(), to));
    }
};

TEST_F(Apply, APatchedProgramGivesItsOwnOutputNoticesEditsAndIsPatchedAgain) {
    copy_here("tests/patch/program");
    const std::string source = "my src/app.cu";
    std::string saved =
        "\xEF\xBB\xBF" + std::regex_replace(read_bytes(scratch / "src/app.cu"), std::regex("\n"), "\r\n");
    scratch.write(source, saved.substr(0, saved.size() - 2));
    std::filesystem::remove_all(scratch / "src");
    const auto tune_app = [&](const char* offset) {
        succeed(run({"tune", "--budget", "12", "--coverage", "100", "--nvcc=-arch=sm_75", "-Iinclude", offset,
                     "--", "./app"}));
    };
    build({source, "-Iinclude", "-DOFFSET=7"});
    const std::string usual = run_app("").out, larger = run_app("", {"400"}).out;
    tune_app("-DOFFSET=7");
    const std::string untouched = read_bytes(scratch / source);
    scratch.write("warptune.cuh.d", "a file in the folder's place");
    EXPECT_THAT(refusal({"apply", "--write"}), HasSubstr("no file is changed"));
    EXPECT_EQ(read_bytes(scratch / source), untouched);
    EXPECT_FALSE(std::filesystem::exists(scratch / "warptune.cuh"));
    std::filesystem::remove(scratch / "warptune.cuh.d");
    apply_with_patch();
    EXPECT_THAT(succeed(run({"apply"})).err, HasSubstr("Nothing to change"));

    replace_in(source, "int sum = First;", "int sum =   First;  // a comment is no edit");
    const std::string root = scratch.folder();
    build({source, "-Iinclude", "-DOFFSET=7", "-Xcompiler", "-ffile-prefix-map=include=/nowhere",
           "-DWARPTUNE_SOURCE_ROOT=\"" + root + '"'});
    const Finished patched = run_app("routes");
    EXPECT_EQ(patched.out, usual);
    EXPECT_THAT(patched.err, AllOf(HasSubstr("weigh_5 takes the route 'tuned'"),
                                   HasSubstr("total_int takes the route 'tuned'")));
    EXPECT_EQ(run_app("", {"400"}).out, larger);

    replace_in(source, "* 1024", "* 512");
    EXPECT_THAT(
        refusal({"apply", "total_int", "weigh_5", "--write"}),
        AllOf(HasSubstr("total_int cannot be patched"), HasSubstr(source), Not(HasSubstr("weigh_5"))));
    build({source, "-Iinclude", "-DOFFSET=8"});
    const Finished edited = run_app("routes");
    EXPECT_NE(edited.out, usual);
    EXPECT_EQ(edited.out, run_app("off").out);
    EXPECT_THAT(edited.err, AllOf(HasSubstr("total_int runs as written, since my src/app.cu has changed"),
                                  HasSubstr("weigh_5 runs as written, since OFFSET has changed"),
                                  Not(HasSubstr("route"))));

    tune_app("-DOFFSET=8");
    const std::string before = read_bytes(scratch / source);
    succeed(run({"apply", "--write"}));
    EXPECT_EQ(std::ranges::count(read_bytes(scratch / source), '\n'), std::ranges::count(before, '\n'));
    replace_in("include/rows.cuh", "90", "80");
    build({source, "-Iinclude", "-DOFFSET=8"});
    const Finished again = run_app("routes");
    EXPECT_EQ(again.out, run_app("off").out);
    EXPECT_THAT(again.err, AllOf(HasSubstr("total_int takes the route 'tuned'"),
                                 HasSubstr("weigh_5 runs as written, since include/rows.cuh has changed")));
}

TEST_F(Apply, TheTutorialsPatchIsWhatApplyPrintsAndBuilds) {
    copy_here("examples/tutorial");
    EXPECT_THAT(refusal({"apply"}), HasSubstr("warptune.db"));
    succeed(run({"tune", "blur.toml", "--size", "width=96,height=64", "--budget", "4"}));
    const std::string diff = apply_with_patch();
    const std::string tutorial = read_bytes(project_file("docs/tutorial.md"));
    const std::size_t shown = tutorial.rfind("--- a/slow.cu");
    const auto without_gain = [](const std::string& text) {
        return std::regex_replace(text, std::regex("// warptune: .*| +\n"), "\n");
    };
    EXPECT_EQ(without_gain(diff.substr(diff.find("--- a/slow.cu"))),
              without_gain(tutorial.substr(shown, tutorial.find("```", shown) - shown)));
    succeed(run_program(WARPTUNE_NVCC, {"-arch=sm_90", "-c", "slow.cu"}));
}

}  // namespace
}  // namespace warptune::testing
