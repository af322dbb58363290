// Over 10,000 variants only the tuner's record of each result grows, and no worker or device memory does.
#include "tests/cluster/sharing_test.hpp"

namespace warptune::testing {
namespace {

constexpr std::int64_t variants = 10'000;
// Of them this many are distinct compiles, each a module of its own: more than the GPU worker keeps loaded.
constexpr std::int64_t compiles = 50;
#ifdef WARPTUNE_SANITIZED
constexpr std::int64_t most_bytes_per_result = 1100;  // ASan pads each allocation
#else
constexpr std::int64_t most_bytes_per_result = 800;
#endif
constexpr std::int64_t most_worker_growth_bytes = 4 << 20;

struct Footprint {
    std::int64_t results = 0;
    std::int64_t tuner_bytes = 0;
    std::map<pid_t, std::int64_t> worker_bytes;
    std::int64_t device_bytes = 0;
};

std::int64_t resident_bytes(pid_t process) {
    std::int64_t pages = 0;
    std::ifstream(fmt::format("/proc/{}/statm", process)) >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE);
}

class Memory : public SharingTest {
protected:
    Footprint footprint_at(std::int64_t results, pid_t tuner) const {
        wait_for_rows(results);
        Footprint now{.tuner_bytes = resident_bytes(tuner)};
        for (const pid_t worker : children_of(tuner)) now.worker_bytes[worker] = resident_bytes(worker);
        std::ifstream(scratch / "peak") >> now.device_bytes;
        now.results = rows();
        return now;
    }
};

TEST_F(Memory, StaysFlatOverTenThousandVariants) {
    write_problem("__global__ void k(float* out) { out[threadIdx.x] = threadIdx.x > 32 ? CODE : 1; }",
                  fmt::format(R"toml(
params = {{ CODE = "range({})", A = "range({})", B = [0], C = [0], D = [0], E = [0], F = [0], G = [0] }}
launch = {{ grid = [1], block = [32] }}
args = {{ out = {{ shape = [32] }} }}
)toml",
                              compiles, variants / compiles));
    environment["WARPTUNE_TEST_PEAK_FILE"] = scratch / "peak";
    // Under ASan, freed memory would otherwise be kept.
    const char* options = std::getenv("ASAN_OPTIONS");
    environment["ASAN_OPTIONS"] =
        fmt::format("{}:quarantine_size_mb=0:malloc_context_size=0", options ? options : "");
    const pid_t tuner = start(tune_all({"--json"}));
    const Footprint early = footprint_at(variants / 10, tuner);
    const Footprint late = footprint_at(variants - variants / 20, tuner);
    const Finished finished = finish(tuner);
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(nlohmann::json::parse(finished.out)["counts"]["ok"], variants);

    const std::int64_t per_result = (late.tuner_bytes - early.tuner_bytes) / (late.results - early.results);
    RecordProperty("bytes_per_result", static_cast<int>(per_result));
    EXPECT_LT(per_result, most_bytes_per_result);
    ASSERT_EQ(early.worker_bytes.size(), 2u);
    for (const auto& [worker, bytes] : early.worker_bytes)
        EXPECT_LT(late.worker_bytes.at(worker) - bytes, most_worker_growth_bytes);

    std::int64_t device_bytes = 0;
    std::int64_t modules = 0;
    std::ifstream(scratch / "peak") >> device_bytes >> modules;
    EXPECT_EQ(device_bytes, early.device_bytes);
    EXPECT_LT(modules, compiles - 10);
}

}  // namespace
}  // namespace warptune::testing
