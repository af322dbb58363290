// Toolkits, drivers and GPUs that do not match, and what a small board needs.
#include "core/input_error.hpp"
#include "tests/cli/tuning_test.hpp"
#include "tuner/device/compatibility.hpp"

namespace warptune::testing {
namespace {

using Boards = TuningTest;

// Why they do not match, or nothing.
std::string mismatch_of(int nvrtc, bool makes_cubin, int driver, int arch, bool replayed = false) {
    try {
        require_compatible({.version = nvrtc,
                            .archs = nvrtc < 11020 ? archs_of_old_nvrtc(nvrtc) : std::vector{75, 80, 87, 90},
                            .makes_cubin = makes_cubin},
                           {.device = {.arch = arch, .replayed = replayed}, .driver = driver});
    } catch (const InputError& error) {
        return error.what();
    }
    return "";
}

TEST_F(Boards, AMismatchIsRefusedBeforeAnythingIsStored) {
    write_doubling("", 2);
    environment["WARPTUNE_TEST_ARCH"] = "sm_75";
    environment["WARPTUNE_TEST_DRIVER_VERSION"] = "10000";
    EXPECT_THAT(refusal({"tune", "p.toml"}),
                AllOf(HasSubstr("PTX that this driver, for CUDA 10.0"), HasSubstr("CUDA_HOME")));
    environment["WARPTUNE_TEST_ARCH"] = "sm_990";
    EXPECT_THAT(refusal({"tune", "p.toml"}), HasSubstr("sm_990, which is newer than it knows"));
    EXPECT_FALSE(std::filesystem::exists(scratch / "warptune.db"));
}

TEST_F(Boards, AnNvrtcThatLacksTheGpuNamesOneThatHasIt) {
    EXPECT_EQ(mismatch_of(10020, false, 10020, 61), "");
    EXPECT_THAT(mismatch_of(10020, false, 12060, 87),
                AllOf(HasSubstr("newer than it knows"), HasSubstr("CUDA 11.4 or later")));
    EXPECT_THAT(mismatch_of(13000, true, 13000, 62),
                AllOf(HasSubstr("has dropped"), HasSubstr("CUDA 11.8 or 12.9")));
}

TEST_F(Boards, MachineCodeNeedsTheSameMajorVersionAndPtxTheSameMinor) {
    EXPECT_EQ(mismatch_of(12090, true, 12060, 87), "");
    EXPECT_EQ(mismatch_of(12060, false, 12060, 87), "");
    EXPECT_EQ(mismatch_of(11080, false, 13000, 87), "");
    EXPECT_THAT(mismatch_of(12090, false, 12060, 87),
                AllOf(HasSubstr("Install CUDA 12.6"), HasSubstr("driver for CUDA 12.9")));
    EXPECT_THAT(mismatch_of(12090, true, 11040, 87),
                AllOf(HasSubstr("Install CUDA 11.4"), HasSubstr("driver for CUDA 12.0")));
}

TEST_F(Boards, ARecordingNeedsNoDriver) {
    EXPECT_EQ(mismatch_of(13000, true, 12060, 90, true), "");
}

TEST_F(Boards, NotesNameTheBoardItsMemoryAndItsWatchdog) {
    EXPECT_THAT(device_notes({}, ""), ::testing::IsEmpty());
    DeviceInfo tx2{.power_mode = "MAXQ", .integrated = true, .has_watchdog = true};
    EXPECT_THAT(device_notes(tx2, "quill"),
                ::testing::ElementsAre(AllOf(HasSubstr("quill"), HasSubstr("MAXQ")),
                                       HasSubstr("--max-memory"), HasSubstr("CUDA_ERROR_LAUNCH_TIMEOUT")));
    tx2.device.replayed = true;
    EXPECT_THAT(device_notes(tx2, "quill"), ::testing::IsEmpty());
}

TEST_F(Boards, AKillByTheWatchdogIsATimeoutOfOneVariant) {
    write_doubling("", 6);
    environment["WARPTUNE_TEST_CUE"] = "cuModuleLoadData:6:error=702";
    environment["WARPTUNE_TEST_CUE_ONCE"] = scratch / "cued";
    const nlohmann::json result = tune({"--budget", "all"});
    EXPECT_EQ(result["counts"]["timeout"], 1);
    EXPECT_EQ(result["counts"]["ok"], 5);
    EXPECT_THAT(result["failures"].dump(), HasSubstr("CUDA_ERROR_LAUNCH_TIMEOUT"));
}

TEST_F(Boards, SharedMemoryCountsThePageCacheAndLeavesSomeForTheCpu) {
    constexpr std::uint64_t mib = 1 << 20;
    EXPECT_EQ(shared_memory_for_gpu(300 * mib, 4000 * mib, 3012 * mib), 2500 * mib);
    EXPECT_EQ(shared_memory_for_gpu(300 * mib, 4000 * mib, UINT64_MAX), 3488 * mib);
    EXPECT_EQ(shared_memory_for_gpu(200 * mib, 4000 * mib, 100 * mib), 100 * mib);
}

}  // namespace
}  // namespace warptune::testing
