// Wrong input ends with status 2 and a message that says where, what, and what to do.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

class BadInput : public TuningTest {
protected:
    void SetUp() override {
        for (const char* name : {"lookup.cu", "host.h"})
            scratch.write(name, read_bytes(project_file("tests/cases/slow") / name));
    }

    // What `check` says to the case's problem file with one change.
    std::string refusal_of(const std::string& from, const std::string& to) const {
        std::string problem = read_bytes(project_file("tests/cases/slow/lookup.toml"));
        scratch.write("p.toml", problem.replace(problem.find(from), from.size(), to));
        return refusal({"check", "p.toml", "--budget", "0"});
    }
};

TEST_F(BadInput, ProblemFilesAreCitedByLine) {
    const std::vector<std::array<const char*, 3>> cases{
        {"kernel =", "kernal =", "p.toml:2: unknown key 'kernal'; did you mean 'kernel'?"},
        {"\"lookup\"", "\"lokup\"", "there is no kernel 'lokup'; it defines lookup"},
        {"lookup.cu", "gone.cu", "p.toml:1: there is no file gone.cu"},
        {"cols = 2048", "cols = = 2048", "p.toml:5: not valid TOML"},
        {"cols // 32", "colz // 32", "p.toml:10: unknown name 'colz'"},
        {"[32, 16]", "[32, 64]", "threads per block: needs 2048"},
        {"[32, 16]", "[1, 2, 3, 4]", "p.toml:11: 'block' has 4 dimensions"},
        {", fill = \"uniform(0, 2**30)\"", "", "p.toml:15: 'table' holds integers and has no fill"},
        {"uniform(0, 2**30)", "uniform(0, 2**40)", "p.toml:15: the fill"},
        {"uniform(0, 2**30)", "sorted_unique(0, 9)", "it has 10 values for 536870912 elements"},
        {"image =", "imag =", "p.toml:16: lookup has no parameter 'imag'"},
        {"image = { shape = [\"rows\", \"cols\"] }", "", "[args] has no 'image'"},
        {"image = { shape = [\"rows\", \"cols\"] }", "image = 3", "p.toml:16: 'image' is a pointer"},
        {"[sizes]", "[params]\nA = [\"1\\n#error x\"]\n[sizes]", "p.toml:5: a value of 'A' has a line break"},
        {"[sizes]", "options = [\"--fast\"]\n[sizes]", "p.toml:4: '--fast' is not an option of nvcc"}};
    for (const auto& [from, to, message] : cases) EXPECT_THAT(refusal_of(from, to), HasSubstr(message));
}

TEST_F(BadInput, HugeInputIsRefused) {
    EXPECT_THAT(refusal_of("[sizes]", std::string(2 << 20, '#')),
                HasSubstr("larger than the limit of 1 MiB"));
    EXPECT_THAT(refusal_of("levels = 256", "levels = \"2**40\""), HasSubstr("over the limit of 64 TiB"));
}

TEST_F(BadInput, CompileErrorsCiteTheUsersLine) {
    write_doubling("undeclared(i);", 1);
    EXPECT_THAT(refusal({"check", "p.toml"}), AllOf(HasSubstr("k.cu:5"), HasSubstr("undeclared")));
}

TEST_F(BadInput, AParamCannotChangeTheSignature) {
    write_problem("__global__ void k(int* out, T n) { *out = n; }", R"toml(
params = { T = ["int", "double"] }
launch = { grid = [1], block = [1] }
args = { out = { shape = [1] }, n = 3 }
)toml");
    EXPECT_THAT(json({"check", "p.toml"})["failures"][0]["detail"].get<std::string>(),
                HasSubstr("signature"));
}

TEST_F(BadInput, WrongUsageIsNamed) {
    const std::vector<std::pair<Words, const char*>> cases{
        {{"tuen"}, "did you mean 'tune'?"},
        {{"tune"}, "PROBLEM is missing"},
        {{"tune", "gathr"}, "did you mean 'gather'?"},
        {{"tune", "gather", "--budgt", "1"}, "did you mean '--budget'?"},
        {{"tune", "gather", "--budget", "soon"}, "--budget takes"},
        {{"tune", "gather", "--budget", "0"}, "--budget takes"},
        {{"tune", "gather", "--strategy", "magic"}, "magic"},
        {{"tune", "gather", "--size", "col=3"}, "did you mean 'cols'?"},
        {{"tune", "gather", "--size", "element_bytes=3"}, "the sizes must satisfy"},
        {{"tune", "gather", "--input", "smoth"}, "did you mean 'smooth'?"},
        {{"tune", "gather", "--device", "4"}, "numbered 0 to 0"},
        {{"tune", "gather"}, "2 GiB for 'table'"},
        {{"check", "gather", "--arch", "pascal"}, "--arch takes"},
        {{"query", "gather", "--db", "none.db"}, "none.db"}};
    for (const auto& [words, message] : cases) EXPECT_THAT(refusal(words), HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(scratch / "none.db"));
}

// Whatever follows `--` goes to the program.
TEST_F(BadInput, HelpPutsOptionsBeforeTheProgram) {
    for (const char* command : {"tune", "run", "capture"})
        EXPECT_THAT(run({command, "--help"}).out, ::testing::ContainsRegex("OPTIONS. [^\n]*-- PROGRAM\n"));
}

TEST_F(BadInput, FilesSavedOnWindowsGiveTheSameResult) {
    write_doubling("// d\xE9j\xE0 vu", 2);
    const nlohmann::json clean = tune();
    for (const char* name : {"p.toml", "k.cu"}) {
        std::string wide = "\xFF\xFE";
        for (const char c : read_bytes(scratch / name))
            wide += (c == '\n' ? std::string("\r\0", 2) : "") + c + '\0';
        scratch.write(name, wide);
    }
    EXPECT_EQ(tune()["reused"], clean["measured"]);
}

}  // namespace
}  // namespace warptune::testing
