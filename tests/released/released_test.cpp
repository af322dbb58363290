// What earlier releases wrote and offered, with today's command and library. record.sh made their folders.
// This file is itself compiled against the headers of c8a8d30, and linked with today's library.
#include <cuda.h>

#include <numeric>
#include <warptune/warptune.hpp>

#include "tests/cli/tuning_test.hpp"
#include "tests/support/test_runtime.hpp"

namespace warptune::testing {
namespace {

template <class Answer>
constexpr bool tells_energy = requires {
    &Answer::energy_j;
};
static_assert(!tells_energy<warptune_answer>, "today's header hides the released one");

class Released : public TuningTest {
protected:
    void SetUp() override { setenv("WARPTUNE_LIBCUDA", WARPTUNE_TEST_DRIVER, 1); }

    void copy_release(const std::string& commit) const {
        namespace fs = std::filesystem;
        fs::copy(project_file("tests/released") / commit, scratch.folder(),
                 fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    }

    std::string output_of(const std::string& program, const Words& words) const {
        const Finished finished = run_program(program, words);
        if (finished.status != 0)
            throw std::runtime_error(
                fmt::format("status {}: {}{}", finished.status, finished.out, finished.err));
        return finished.out;
    }

    // The route, and one element of the output.
    std::string launch_scale(int n) const {
        const StoredKernel scale = Database(scratch / "warptune.db").load({"scale", {{"n", 4096}}});
        check(scale.best().status);
        EXPECT_EQ(scale.best().match, WARPTUNE_MATCH_EXACT);
        EXPECT_LT(scale.best().time_us, scale.best().original_time_us);

        std::vector<int> values(4096);
        std::iota(values.begin(), values.end(), 0);
        const std::size_t size_bytes = values.size() * sizeof(int);
        CUdeviceptr in = 0;
        CUdeviceptr out = 0;
        cuMemAlloc(&in, size_bytes);
        cuMemAlloc(&out, size_bytes);
        cuMemcpyHtoD(in, values.data(), size_bytes);
        const int gain = 5;
        check(scale.set_symbol("gain", &gain, sizeof gain));
        check(scale.launch(128, 32, nullptr, in, out, n, 0.F));
        cuMemcpyDtoH(values.data(), out, size_bytes);
        return fmt::format("{} {}", warptune_last_route(), values[1001]);
    }
};

class ReleasedDatabase : public Released, public ::testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(, ReleasedDatabase, ::testing::Values("c11a534", "c8a8d30"));

TEST_P(ReleasedDatabase, ServesAReleasedApplicationBeforeAndAfterTodaysTunerWritesToIt) {
    copy_release("c8a8d30");
    copy_release(GetParam());
    const std::string results = output_of(WARPTUNE_COMMAND, {"results", "scale"});
    EXPECT_EQ(launch_scale(4096), "tuned 5005");
    EXPECT_EQ(launch_scale(4095), "original 5005");

    json({"tune", "app.capture/app.toml", "--budget", "1"});
    EXPECT_EQ(json({"db", "list"}).size(), 3U);
    EXPECT_EQ(output_of(WARPTUNE_COMMAND, {"results", "scale"}), results);
    EXPECT_EQ(launch_scale(4096), "tuned 5005");
}

TEST_F(Released, EveryFlagAndJsonKeyIsStillThere) {
    copy_release("c8a8d30");
    std::filesystem::remove(scratch / "warptune.db");
    const std::string today =
        "\n" + output_of(project_file("tests/released/interface.py"), {WARPTUNE_COMMAND});
    std::istringstream released(read_bytes(scratch / "interface.txt"));
    int lines = 0;
    for (std::string line; std::getline(released, line); lines++)
        EXPECT_NE(today.find("\n" + line + "\n"), std::string::npos) << line;
    EXPECT_GT(lines, 400);
}

TEST_F(Released, CallsWrittenForItsExportsRunWithTodays) {
    copy_release("c8a8d30");
    output_of(WARPTUNE_COMMAND, {"export", "scale", "-o", "scale_tuned.cu"});
    output_of(WARPTUNE_COMMAND, {"export", "row_sums", "--relaid", "-o", "row_sums_tuned.cu"});
    output_of(WARPTUNE_NVCC,
              on_test_runtime({project_file("tests/released/caller.cu"), "-I.", "-o", "caller"}, 90));
    EXPECT_EQ(output_of("./caller", {}), "tuned 5005\noriginal 5010\ntuned 6008\n");
}

}  // namespace
}  // namespace warptune::testing
