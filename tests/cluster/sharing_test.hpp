// A fixture for tests of one search on several GPUs: a problem with one best variant, and what was stored.
#pragma once

#include <chrono>
#include <thread>

#include "db/catalog.hpp"
#include "db/sqlite.hpp"
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {

class SharingTest : public TuningTest {
protected:
    static constexpr int modes = 24;
    static constexpr int best_mode = 4;

    void SetUp() override {
        environment["WARPTUNE_LIBCUDA"] = WARPTUNE_QUICK_DRIVER;
        // The finals take few samples of a kernel that seems slow.
        environment["WARPTUNE_TEST_SLOWNESS"] = "10000";
        // The best variant is about a fifth faster than the others, which are alike.
        write_problem(fmt::format(R"(
__global__ void k(float* out) {{
    for (int turn = 0; turn < (MODE == {} ? 1 : 24); turn++) ((volatile float*)out)[threadIdx.x] = 1;
    if (threadIdx.x > 32) out[0] = MODE;
}})",
                                  best_mode),
                      fmt::format(R"toml(
params = {{ MODE = "range({})" }}
launch = {{ grid = [1], block = [32] }}
args = {{ out = {{ shape = [32] }} }}
)toml",
                                  modes));
    }

    static Words tune_all(const Words& more = {}) {
        Words words{"tune", "p.toml", "--budget", "all", "--cache", "warm", "--jobs", "1"};
        words.insert(words.end(), more.begin(), more.end());
        return words;
    }

    // The database's rows, and not its configurations: one that was measured twice counts twice.
    std::int64_t rows() const {
        try {
            const sql::Connection connection(scratch / "warptune.db", sql::Access::read);
            return sql::Statement(connection, "SELECT count(*) FROM measurements").row().integer();
        } catch (const std::runtime_error&) {
            return 0;  // not made yet
        }
    }

    void wait_for_rows(std::int64_t count) const {
        for (int k = 0; k < 12000 && rows() < count; k++)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }

    void expect_whole_search(const nlohmann::json& result, int searches = 1) const {
        EXPECT_EQ(result["counts"]["ok"], modes);
        EXPECT_EQ(result["best"]["config"]["MODE"], best_mode);
        EXPECT_EQ(rows(), searches * modes);
    }

    // At an early variant, in the module after the harness's two, the fills, the original and one more.
    void lose_gpu(int device) {
        environment["WARPTUNE_TEST_CUE"] = fmt::format("cuModuleLoadData:6:lose={}", device);
        environment["WARPTUNE_TEST_CUE_ONCE"] = scratch / "lost";
    }
};

// The processes that this one started.
inline std::vector<pid_t> children_of(pid_t parent) {
    std::vector<pid_t> children;
    for (const auto& process : std::filesystem::directory_iterator("/proc"))
        if (const pid_t id = std::atoi(process.path().filename().c_str());
            id > 0 && read_bytes(process.path() / "status").find(fmt::format("\nPPid:\t{}\n", parent)) !=
                          std::string::npos)
            children.push_back(id);
    return children;
}

}  // namespace warptune::testing
