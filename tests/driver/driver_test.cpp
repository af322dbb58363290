#include <csignal>
#include <cstdlib>
#include <thread>

#include "tests/driver/harness.hpp"
#include "tests/support/scratch.hpp"

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* time_ms, CUevent start, CUevent end);

namespace warptune::testing {
namespace {

using ::testing::ExitedWithCode;

class Timer {
public:
    Timer() {
        must(cuEventCreate(&start_, 0));
        must(cuEventCreate(&end_, 0));
        must(cuEventRecord(start_, nullptr));
    }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() {
        cuEventDestroy(start_);
        cuEventDestroy(end_);
    }

    float stop_ms() {
        float time_ms = 0;
        must(cuEventRecord(end_, nullptr));
        must(cuEventSynchronize(end_));
        must(cuEventElapsedTime(&time_ms, start_, end_));
        return time_ms;
    }

private:
    CUevent start_ = nullptr;
    CUevent end_ = nullptr;
};

TEST(TestDriver, TimesRepeatAndFavourCoalescedAccess) {
    const Program program(
        "KERNEL k(int* p, int stride) { p[(blockIdx.x * 128 + threadIdx.x) * stride % 4096]++; }");
    const Buffer<int> buffer(4096);
    const auto time_ms = [&](int stride) {
        Timer timer;
        must(program.launch("k", {.blocks = 32, .threads = 128}, buffer.address(), stride));
        return timer.stop_ms();
    };
    EXPECT_EQ(time_ms(1), time_ms(1));
    EXPECT_GT(time_ms(33), 3 * time_ms(1));
}

TEST(TestDriver, WorkWaitsBehindAKernelThatSpinsOnTheHost) {
    const Program program(R"(KERNEL gate(volatile int* open) { while (!*open) {} }
        KERNEL pause() { for (long long start = clock64(); clock64() - start < 1000000;) {} })");
    void* flag = nullptr;
    CUdeviceptr mapped = 0;
    must(cuMemHostAlloc(&flag, sizeof(int), CU_MEMHOSTALLOC_DEVICEMAP));
    must(cuMemHostGetDevicePointer(&mapped, flag, 0));
    *static_cast<volatile int*>(flag) = 0;
    const Buffer<unsigned char> bytes(2);

    must(program.launch("gate", {}, mapped));
    must(program.launch("pause", {}));
    must(cuMemsetD8Async(bytes.address(), 7, 2, nullptr));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
    *static_cast<volatile int*>(flag) = 1;
    EXPECT_THAT(bytes.read(), ::testing::ElementsAre(7, 7));
    EXPECT_EQ(cuStreamQuery(nullptr), CUDA_SUCCESS);
    must(cuMemFreeHost(flag));
}

TEST(TestDriver, RefusesLaunchesPastItsLimits) {
    const Program program("KERNEL any() {} KERNEL __launch_bounds__(64) bounded() {}");
    EXPECT_EQ(program.launch("any", {.threads = 1024, .rows = 2}), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(program.launch("any", {.blocks = 0}), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(program.launch("bounded", {.threads = 64}), CUDA_SUCCESS);
    EXPECT_EQ(program.launch("bounded", {.threads = 65}), CUDA_ERROR_INVALID_VALUE);

    const auto allow = [&](int size_bytes) {
        return cuFuncSetAttribute(program.kernel("any"), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  size_bytes);
    };
    EXPECT_EQ(program.launch("any", {.shared_bytes = 64 << 10}), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(allow(97 << 10), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(allow(64 << 10), CUDA_SUCCESS);
    EXPECT_EQ(program.launch("any", {.shared_bytes = 64 << 10}), CUDA_SUCCESS);
}

TEST(TestDriver, RefusesCodeThatItCannotRun) {
    ::testing::internal::CaptureStderr();
    EXPECT_THROW(Program("KERNEL k(int* p) { *p = __fns(p[0], p[1], p[2]); }"), std::runtime_error);
    EXPECT_THAT(::testing::internal::GetCapturedStderr(), ::testing::HasSubstr("fns.b32"));
    CUmodule module = nullptr;
    EXPECT_EQ(cuModuleLoadData(&module, compile("__global__ void k() {}", "sm_90").cubin.data()),
              CUDA_ERROR_NO_BINARY_FOR_GPU);
}

TEST(TestDriver, CopiesRowsToPitchedMemoryThatHoldsGarbage) {
    open_device();
    const std::string rows = "abcdef";
    CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                       .srcHost = rows.data(),
                       .srcPitch = 3,
                       .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                       .WidthInBytes = 3,
                       .Height = 2};
    must(cuMemAllocPitch(&copy.dstDevice, &copy.dstPitch, 3, 2, 4));
    must(cuMemcpy2D(&copy));
    std::string whole(1024, '\0');
    must(cuMemcpyDtoH(whole.data(), copy.dstDevice, whole.size()));
    EXPECT_EQ(whole.substr(0, 3) + whole.substr(512, 3), rows);
    EXPECT_LT(std::ranges::count(whole, '\0'), 20);
    EXPECT_EQ(cuMemcpyDtoH(whole.data(), copy.dstDevice + 1, whole.size()), CUDA_ERROR_INVALID_VALUE);
    must(cuMemFree(copy.dstDevice));
    EXPECT_EQ(cuMemAlloc(&copy.dstDevice, 257 << 20), CUDA_ERROR_OUT_OF_MEMORY);
}

// Sticky errors and settings last as long as the process does, so each of these starts a new one.
class TestDriverDeathTest : public ::testing::Test {
    void SetUp() override { ::testing::GTEST_FLAG(death_test_style) = "threadsafe"; }
};

[[noreturn]] void exit_if(bool passed) {
    std::_Exit(passed ? 0 : 1);
}

bool fails_for_good(const std::string& statement, CUresult error) {
    const Program program("KERNEL k(int* p) {" + statement + "}");
    const Buffer<int> buffer(4);
    must(program.launch("k", {}, buffer.address()));
    CUdeviceptr address = 0;
    return cuCtxSynchronize() == error && cuMemAlloc(&address, 4) == error;
}

TEST_F(TestDriverDeathTest, FaultsAreSticky) {
    EXPECT_EXIT(exit_if(fails_for_good("p[4] = 1;", CUDA_ERROR_ILLEGAL_ADDRESS)), ExitedWithCode(0), "");
    EXPECT_EXIT(exit_if(fails_for_good("*(int2*)(p + 1) = {p[0], 1};", CUDA_ERROR_MISALIGNED_ADDRESS)),
                ExitedWithCode(0), "");
    EXPECT_EXIT(exit_if(fails_for_good("__trap();", CUDA_ERROR_LAUNCH_FAILED)), ExitedWithCode(0), "");
}

// The results of three allocations of 100 bytes.
std::vector<int> allocations_with(const std::vector<std::pair<const char*, std::string>>& environment) {
    for (const auto& [name, value] : environment) setenv(name, value.c_str(), 1);
    open_device();
    CUdeviceptr address = 0;
    return {cuMemAlloc(&address, 100), cuMemAlloc(&address, 100), cuMemAlloc(&address, 100)};
}

bool notes_its_peak() {
    const Scratch scratch;
    allocations_with({{"WARPTUNE_TEST_PEAK_FILE", scratch / "peak"}, {"WARPTUNE_TEST_MEMORY", "250"}});
    return read_bytes(scratch / "peak") == "200 0\n";
}

TEST_F(TestDriverDeathTest, FollowsItsEnvironment) {
    const char* cue = "WARPTUNE_TEST_CUE";
    EXPECT_EXIT(exit_if(allocations_with({{cue, "cuMemAlloc:2:error=2"}}) == std::vector({0, 2, 0})),
                ExitedWithCode(0), "");
    EXPECT_EXIT(allocations_with({{cue, "cuMemAlloc_v2:3:crash"}}), ::testing::KilledBySignal(SIGSEGV), "");
    const std::string existing = project_file("LICENSE");
    EXPECT_EXIT(exit_if(allocations_with(
                            {{cue, "cuMemAlloc:1:crash"}, {"WARPTUNE_TEST_CUE_ONCE", existing}})[0] == 0),
                ExitedWithCode(0), "");
    EXPECT_EXIT(exit_if(notes_its_peak()), ExitedWithCode(0), "");
    EXPECT_EXIT(exit_if(setenv("WARPTUNE_TEST_DEVICES", "0", 1) == 0 && cuInit(0) == CUDA_ERROR_NO_DEVICE),
                ExitedWithCode(0), "");
}

}  // namespace
}  // namespace warptune::testing
