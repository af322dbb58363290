// A database tells, wherever its project is, whether the kernel is still the one that was tuned.
#include "tuner/program/staleness.hpp"
#include "tuner/program/todays_source.hpp"

#include "db/catalog.hpp"
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::Not;

class Staleness : public TuningTest {
protected:
    void edit(const std::string& file, const std::string& what, const std::string& with) const {
        std::string text = read_bytes(scratch / file);
        scratch.write(file, text.replace(text.find(what), what.size(), with));
    }

    std::string stale(Words more = {}) const {
        more.insert(more.begin(), {"query", "p", "--db", "moved/tuned.db", "--device", arch});
        const nlohmann::json reason = json(more)["stale"];
        return reason.is_null() ? "fresh" : reason.get<std::string>();
    }

    std::string arch;  // naming it spares each command a look at the devices
};

TEST_F(Staleness, EditsAndMacrosAreToldInAProjectThatHasMoved) {
    std::filesystem::create_directories(scratch / "first/include");
    scratch.write("first/include/gain.cuh", "__device__ inline float gained(float x) { return x * GAIN; }\n");
    scratch.write("first/first.cuh", "#define RADIUS 1\n");
    scratch.write("first/k.cu", R"(#include "gain.cuh"
#define LATER 1
template <int Radius>
__global__ void k(const float* in, float* out) { out[threadIdx.x] = gained(in[threadIdx.x]) + Radius + 1024.f * LATER; }
#undef LATER
#define LATER 2
void host(float* data) { k<RADIUS><<<1, 32>>>(data, data + 32); }
)");
    scratch.write("first/in.raw", std::string(32 * sizeof(float), '\0'));
    scratch.write("first/p.toml", R"(source = "k.cu"
kernel = "k<1>"
rewrite = false
include_dirs = ["include"]
options = ["-DGAIN=2", "-DUNUSED=1", "-include", "first.cuh"]
launch = { grid = [1], block = [32] }
args = { in = { shape = [32], file = "in.raw" }, out = { shape = [32] } }
)");
    arch = json({"tune", scratch / "first/p.toml", "--db", "first/tuned.db"})["arch"];
    EXPECT_THAT(read_bytes(scratch / "first/tuned.db"), Not(HasSubstr(scratch.folder().string())));
    std::filesystem::rename(scratch / "first", scratch / "moved");
    EXPECT_EQ(stale(), "fresh");

    const Words exporting{"export", "p", "--db", "moved/tuned.db", "--device", arch};
    const auto with = [&](Words more) {
        more.insert(more.begin(), exporting.begin(), exporting.end());
        return more;
    };
    ASSERT_EQ(run(with({"-o", "moved/include/caf\xC3\xA9.cuh"})).status, 0);
    EXPECT_THAT(read_bytes(scratch / "moved/include/caf\xC3\xA9.cuh"),
                AllOf(Not(HasSubstr(scratch.folder().string())), HasSubstr("beside(__FILE__, \"../in.raw\")"),
                      HasSubstr(" -c -x cu caf\xC3\xA9.cuh\n")));
    EXPECT_THAT(run(with({"--no-selftest"})).out, AllOf(HasSubstr("p_launch("), Not(HasSubstr("selftest"))));
    EXPECT_THAT(
        run(with({"--selftest-of", "moved/a.cu"})).out,
        AllOf(HasSubstr("#include \"moved/a.cu\""), HasSubstr("int main("), Not(HasSubstr("p_route = "))));

    const std::filesystem::path database = scratch / "moved/tuned.db";
    EXPECT_THAT(program::TodaysSource(database, Catalog(database).list().at(0).run).macros().redefined,
                ::testing::ElementsAre("LATER"));

    edit("moved/k.cu", "void host(", "#include \"p_tuned.cuh\"  // host code\nvoid other(");
    EXPECT_EQ(stale(), "fresh");
    for (const auto& [file, was, is, reason] :
         {std::tuple("k.cu", "1024.f", "512.f", "k<1> in moved/k.cu, or what it uses, has changed"),
          {"include/gain.cuh", "x * GAIN", "x + GAIN", "has changed"},
          {"first.cuh", "RADIUS 1", "RADIUS 2", "has changed"},
          {"p.toml", "GAIN=2", "GAIN=3", "GAIN was 2, and is 3"},
          {"p.toml", "UNUSED=1", "UNUSED=2", "fresh"}}) {
        edit(std::string("moved/") + file, was, is);
        EXPECT_THAT(stale(), HasSubstr(reason)) << is;
        EXPECT_EQ(run(with({"--check"})).status, std::string(reason) == "fresh" ? 0 : 2) << is;
        edit(std::string("moved/") + file, is, was);
    }
    edit("moved/k.cu", "void other(", "__device__ float gained(int);\nvoid other(");
    EXPECT_THAT(refusal(with({"--beside"})), HasSubstr("would also see the overload at"));
    edit("moved/k.cu", "__device__ float gained(int);\n", "");
    scratch.write("options", "-D\nGAIN=4\r\n-DUNUSED=5\n-O3\n");
    EXPECT_THAT(stale({"--build-options", "options"}), ::testing::EndsWith(": GAIN was 2, and is 4"));

    std::filesystem::rename(scratch / "moved/tuned.db", scratch / "tuned.db");
    const Words alone{"export", "p", "--db", "tuned.db", "--check", "--beside"};
    EXPECT_THAT(refusal(alone), AllOf(HasSubstr("k.cu is not there"), HasSubstr("--root")));
    EXPECT_EQ(run({"export", "p", "--db", "tuned.db", "--check", "--beside", "--root", "moved"}).status, 0);
}

}  // namespace
}  // namespace warptune::testing
