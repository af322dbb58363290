// What does and does not change a kernel's code, in nvcc's own fat binaries.
#include <sys/resource.h>

#include "core/code_digest.hpp"
#include "core/code_formats.hpp"
#include "tests/support/command.hpp"
#include "tools/preload/hooks/code_image.hpp"

namespace warptune::testing {
namespace {

using CodeIdentity = CommandTest;

constexpr const char* kernels = R"(
static __constant__ float gain[2] = {1, FIRST};
namespace {
__global__ void hidden(float* p) { for (int i = 0; i < p[0]; i++) p[i + 1] *= gain[i & 1]; }
}
static __global__ void edited(float* p) { p[0] *= FACTOR; }
static void* both[] __attribute__((used)) = {(void*)hidden, (void*)edited};
)";

TEST_F(CodeIdentity, FollowsAKernelsOwnCodeAndItsFilesVariablesOnly) {
    const auto codes = [&](const std::string& file, const std::string& before, Words options) {
        scratch.write(file, before + kernels);
        options.insert(options.end(), {"-fatbin", "-arch=sm_75", file, "-o", "out"});
        const Finished built = run_program(WARPTUNE_NVCC, options);
        EXPECT_EQ(built.status, 0) << built.err;
        const fatbin::CodeDigest digest = fatbin::digest_of(read_bytes(scratch / "out"));
        EXPECT_TRUE(digest.variables.contains("gain"));
        EXPECT_TRUE(digest.kernels.contains("_ZN12_GLOBAL__N_16hiddenEPf"));
        return std::pair(digest.code_of("_ZN12_GLOBAL__N_16hiddenEPf"), digest.code_of("_Z6editedPf"));
    };
    const auto first = codes("a.cu", "", {"-DFIRST=2", "-DFACTOR=2"});
    const auto moved = codes("else/where.cu", "__global__ void added(int* p) { while (*p) *p++ = 1; }\n",
                             {"-DFIRST=2", "-DFACTOR=3", "-Xfatbin", "-compress-all"});
    EXPECT_EQ(moved.first, first.first);
    EXPECT_NE(moved.second, first.second);
    EXPECT_NE(codes("a.cu", "", {"-DFIRST=3", "-DFACTOR=2"}).first, first.first);

    // Damaged code counts byte for byte.
    const std::string image = read_bytes(scratch / "out");
    for (std::size_t size_bytes = 1; size_bytes < image.size() / 4; size_bytes += 61)
        EXPECT_NE(fatbin::digest_of(image.substr(0, size_bytes)).code_of("_Z6editedPf"), first.second);
}

// Its hash would be the same for every program.
TEST_F(CodeIdentity, CodeThatTheDriverLinksHasNone) {
    scratch.write("a.cu", "__global__ void one(int* p) { *p = 1; }");
    const Finished built = run_program(
        WARPTUNE_NVCC, {"-dlink", "-fatbin", "-rdc=true", "-arch=compute_75", "a.cu", "-o", "out"});
    ASSERT_EQ(built.status, 0) << built.err;
    EXPECT_EQ(hooks::CodeImage(scratch / "out").digest(), nullptr);
    EXPECT_NE(hooks::CodeImage(std::filesystem::path(WARPTUNE_RUN_INPUTS) / "winners.ptx").digest(), nullptr);
}

TEST(FatBinary, APartThatCannotUnpackToItsStatedSizeTakesNoMemory) {
    // The file's header, that of a part of PTX which zstd packed, and 8 bytes that are to give 2 GiB.
    const std::array<std::uint64_t, 11> words{
        0x0010'0001'BA55'ED50, 72, 0x40'0101'0001, 8, 8, 0, 0, 0x8000, 0, INT32_MAX, 0};
    const auto most_kib = [] {
        rusage used{};
        getrusage(RUSAGE_SELF, &used);
        return used.ru_maxrss;
    };
    const long before_kib = most_kib();
    const auto parts = fatbin::parts_of({reinterpret_cast<const char*>(words.data()), sizeof words});
    ASSERT_EQ(parts.size(), 1U);
    EXPECT_EQ(parts[0].kind, fatbin::CodePart::Kind::unreadable);
    EXPECT_EQ(parts[0].bytes.size(), 8U);
    EXPECT_LT(most_kib() - before_kib, 1 << 20);
}

TEST(LastingSymbol, DropsWhatChangesWithEachBuild) {
    EXPECT_EQ(lasting_symbol("_ZN3ns233_GLOBAL__N__a45e7efc_4_a_cu__Z1ff4anonEPi"),
              "_ZN3ns212_GLOBAL__N_14anonEPi");
    EXPECT_EQ(lasting_symbol("_ZN31_INTERNAL_a45e7efc_4_a_cu__Z1ff33_GLOBAL__N__a45e7efc_4_a_cu__Z1ff3cntE"),
              "_ZN10_INTERNAL_12_GLOBAL__N_13cntE");
    EXPECT_EQ(lasting_symbol("__nv_static_22__a45e7efc_4_a_cu__Z1ff__Z2stPf"), "_Z2stPf");
    for (const char* lasting :
         {"_ZN10_INTERNAL_12_GLOBAL__N_13cntE", "my_INTERNAL_kernel", "_GLOBAL__N__", ""})
        EXPECT_EQ(lasting_symbol(lasting), lasting);
}

}  // namespace
}  // namespace warptune::testing
