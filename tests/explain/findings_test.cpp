// What is said first of each kind of slow kernel. The times behind the ranking are simulated.
#include "tests/explain/explain_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string first_finding(const Explanation& explanation) {
    EXPECT_LE(explanation.findings.size(), 3U);
    const Diagnosis& first = explanation.findings.at(0);
    return fmt::format("{}/{}: {}", first.kind, first.subject, first.text);
}

std::string first_finding(const Problem& problem) {
    return first_finding(OriginalBench(problem).explained());
}

TEST(Findings, LookupShouldBeTransposedAndSaysWhatThatGained) {
    OriginalBench bench(slow_case("lookup", {{"rows", 16}}));
    Winner relaid = bench.unbeaten();
    relaid.kind = WinnerKind::relaid;
    relaid.speedup.value = 4;
    relaid.plan.layouts = {{.buffer = "table"}};
    const Explanation explanation = bench.explained({bench.unbeaten(), relaid});
    EXPECT_THAT(
        first_finding(explanation),
        AllOf(StartsWith("uncoalesced/table: `table`: neighbouring threads are 1 KiB apart"),
              HasSubstr("32 sectors where 4 would do"), HasSubstr("row of 256 elements. Stored transposed"),
              HasSubstr("re-laid, the tuner reached 4.00x")));
    // An element of each of three buffers for each pixel, and not all of the table.
    EXPECT_THAT(explanation.findings.back().text, StartsWith("The floor: moving its 384 KiB"));
}

TEST(Findings, StridedSumDividesAndKeepsALocalArray) {
    OriginalBench bench(slow_case("strided_sum", {{"n", 4096}}));
    Winner best = bench.unbeaten();
    best.is_original = false;
    best.config = {{"args.constants", "integers"}};
    best.speedup.value = 13;
    const Explanation explanation = bench.explained({best});
    EXPECT_THAT(first_finding(explanation),
                AllOf(HasSubstr("accesses are coalesced"), HasSubstr("16 64-bit divisions"),
                      HasSubstr("256 bytes to and from a local array of 128 bytes"),
                      HasSubstr("makes scalar arguments constants, and is 13.00x")));
    EXPECT_EQ(explanation.local_bytes, 128);
}

TEST(Findings, IndexedAddWalksARowAThread) {
    EXPECT_THAT(first_finding(slow_case("indexed_add", {{"rows", 2048}})),
                AllOf(StartsWith("row_per_thread/index"), HasSubstr("256 bytes apart in `index`"),
                      HasSubstr("in `values`"), HasSubstr("`indexed` template"),
                      HasSubstr("`totals` is stored on every step, 64 times")));
}

TEST(Findings, SwappedAxesAreNamedWhereTurningTheBlockWon) {
    OriginalBench bench(load_problem(project_file("examples/tutorial/blur.toml"),
                                     {.sizes = {{"width", 64}, {"height", 256}}}));
    Winner best = bench.unbeaten();
    best.is_original = false;
    best.config = {{"block.order", "yx"}};
    best.speedup.value = 12;
    EXPECT_THAT(first_finding(bench.explained({best})),
                AllOf(StartsWith("uncoalesced/in"), HasSubstr("differ in threadIdx.y, and is 12.00x"),
                      Not(HasSubstr("lanes"))));
}

TEST(Findings, VolumeBumpHasTooFewThreads) {
    EXPECT_THAT(first_finding(slow_case("volume_bump", {{"w", 16}, {"h", 16}, {"d", 8}})),
                AllOf(StartsWith("small_grid/"), HasSubstr("4 warps, 3.1% of the 128"),
                      HasSubstr("16 loads from `volume`"), HasSubstr("third axis")));
}

TEST(Findings, OrdersIsAnArrayOfStructs) {
    EXPECT_THAT(
        first_finding(slow_case("orders", {{"n", 2048}})),
        AllOf(StartsWith(
                  "array_of_structs/orders: `orders`: neighbouring threads are 200 bytes apart; a struct "
                  "of arrays would help, see the `records` template"),
              HasSubstr("The tuner cannot")));
}

TEST(Findings, ATemplateIsNotReferredToItself) {
    EXPECT_THAT(
        first_finding(load_problem("records", {.sizes = {{"n", 2048}}})),
        AllOf(HasSubstr("200 bytes apart"), Not(HasSubstr("template")), Not(HasSubstr("The tuner cannot"))));
}

TEST(Findings, SayWhyTheTunerLeftARemedyOut) {
    const Scratch scratch;
    Problem problem = in_out_problem(scratch, "out[i] = in[32 * i];", 2048, 65536);
    problem.rewrite = true;
    EXPECT_THAT(first_finding(problem),
                HasSubstr("The tuner left out transposing for 'in': its shape has one dimension."));
}

TEST(Findings, ACopyIsNearTheFloor) {
    const Scratch scratch;
    OriginalBench bench(written_problem(scratch,
                                        "__global__ void k(float4* in, float4* out) { int i = blockIdx.x * "
                                        "128 + threadIdx.x; out[i] = in[i]; }",
                                        "grid = [64], block = [128]",
                                        "in = { shape = [8192], fill = 1 }\nout = { shape = [8192] }"));
    EXPECT_THAT(first_finding(bench.explained()), AllOf(StartsWith("near_floor/"), HasSubstr("256 KiB")));

    Winner best = bench.unbeaten();
    best.is_original = false;
    best.time_us.value /= 2;
    EXPECT_EQ(bench.explained({best}).findings.back().kind, "floor");
}

TEST(Findings, ShortRunsAreNotBlamedOnTheLayout) {
    const Scratch scratch;
    OriginalBench bench(written_problem(scratch,
                                        "__global__ void k(uchar2* in, uchar2* out) { int i = threadIdx.y * "
                                        "1024 + blockIdx.x * 4 + threadIdx.x; out[i] = in[i]; }",
                                        "grid = [256], block = [4, 32]",
                                        "in = { shape = [32768], fill = 1 }\nout = { shape = [32768] }"));
    EXPECT_THAT(first_finding(bench.explained()),
                AllOf(StartsWith("uncoalesced/"), HasSubstr("8 sectors where 2 would do"),
                      HasSubstr("a wider block")));
}

TEST(Findings, WhatAllWarpsReadCountsOnceTowardsTheFloor) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, "out[i] = in[i % 256];", 16384, 1 << 16));
    EXPECT_THAT(bench.explained().findings.back().text, HasSubstr("65 KiB"));
}

TEST(Findings, AStencilInPartOfALargeBufferCountsEachByteOnce) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, "out[i] = in[i] + in[i + 128] + in[i + 256] + in[i + 384];",
                                       1 << 16, 1 << 19));
    EXPECT_NEAR(bench.explained().needed_bytes, 1 << 19, 1 << 15);
}

// The test driver charges too much for memory for these causes to matter, so the time is given.
std::string first_finding_at(OriginalBench& bench, double time_us) {
    Winner best = bench.unbeaten();
    best.original_time_us.value = best.time_us.value = time_us;
    best.copy_gb_per_s = 1e6;
    return first_finding(bench.explained({best}));
}

TEST(Findings, NameRepeatedLoads) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(
        scratch, "float sum = 0;\nfor (int k = 0; k < 16; k++) sum += in[k];\nout[i] = sum;", 4096, 16));
    EXPECT_THAT(first_finding_at(bench, 3),
                StartsWith("repeated_loads/in: `in`: each byte is loaded 4096 times"));
}

TEST(Findings, NameInstructionsOnlyWhereTheyCouldFillTheTime) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, R"(
        float x = in[i];
        #pragma unroll
        for (int k = 0; k < 200; k++) x = fmaf(x, x, -0.5f);
        out[i] = x;)",
                                       4096, 4096));
    EXPECT_THAT(
        first_finding_at(bench, 3),
        ::testing::ContainsRegex("^instructions/: Each thread runs 2[01][0-9] PTX instructions for 8 bytes"));
    EXPECT_THAT(first_finding_at(bench, 100), StartsWith("no_cause/"));
}

TEST(Findings, NameSpillsThatThePtxDoesNotShow) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, "out[i] = in[i];", 4096, 4096));
    bench.spilled_bytes = 96;
    EXPECT_THAT(first_finding(bench.explained()),
                AllOf(StartsWith("local_memory/"), HasSubstr("keeps 96 bytes of spilled registers"),
                      HasSubstr("Looser launch bounds")));
}

TEST(Findings, NameContendedAtomics) {
    const Scratch scratch;
    EXPECT_THAT(first_finding(in_out_problem(
                    scratch, "for (int k = 0; k < 4; k++) atomicAdd(out + i % 32, 1);", 4096, 1)),
                AllOf(StartsWith("atomics/out"), HasSubstr("512 times")));
}

// "bank_conflicts k.cu:4"
std::string first_place(OriginalBench& bench, double time_us) {
    Winner best = bench.unbeaten();
    best.original_time_us.value = best.time_us.value = time_us;
    best.copy_gb_per_s = 1e6;
    bench.with_lines = true;
    const Diagnosis first = bench.explained({best}).findings.at(0);
    return fmt::format("{} {}:{}", first.kind, std::filesystem::path(first.file).filename().string(),
                       first.line);
}

TEST(Findings, AHistogramOnAFewBlocksIsBlamedOnItsAtomics) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch,
                                       "for (int k = 0; k < 32; k++)\n"
                                       "atomicAdd(out + (i + int(in[i + 128 * k])) % 32, 1);",
                                       128, 4096));
    EXPECT_EQ(first_place(bench, 20), "atomics k.cu:4");
}

TEST(Findings, NameBankConflictsWhereAColumnIsRead) {
    const Scratch scratch;
    const auto flip = [&](int row_length) {
        return in_out_problem(scratch,
                              fmt::format(R"(__shared__ float tile[32][{}];
            for (int k = 0; k < 32; k += 4) tile[threadIdx.x / 32 + k][i % 32] = in[i];
            __syncthreads();
            out[i] = tile[i % 32][threadIdx.x / 32];)",
                                          row_length),
                              4096, 4096);
    };
    OriginalBench bench(flip(32));
    EXPECT_EQ(first_place(bench, 3), "bank_conflicts k.cu:6");
    EXPECT_THAT(first_finding_at(bench, 3), HasSubstr("32 passes where 1 would do"));
    OriginalBench padded(flip(33));
    EXPECT_THAT(first_finding_at(padded, 3), Not(StartsWith("bank_conflicts")));
}

TEST(Findings, NameDoublesOnFloatData) {
    const Scratch scratch;
    OriginalBench bench(
        in_out_problem(scratch, "float x = in[i];\nx = exp(-0.5 * pow(x, 2.5));\nout[i] = x;", 4096, 4096));
    EXPECT_EQ(first_place(bench, 10), "double_arithmetic k.cu:4");
}

TEST(Findings, NameSmallBlocks) {
    const Scratch scratch;
    OriginalBench bench(written_problem(
        scratch, "\n__global__ void k(float* out) { out[blockIdx.x * 32 + threadIdx.x] = 1; }",
        "grid = [512], block = [32]", "out = { shape = [16384] }"));
    EXPECT_EQ(first_place(bench, 1), "small_blocks k.cu:2");
    EXPECT_THAT(first_finding_at(bench, 1), HasSubstr("512 blocks of 32 threads"));
}

TEST(Findings, AGainThatTheSampleDoesNotExplainIsTracedToItsKnob) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, "out[i] = in[i];", 4096, 4096));
    Winner best{.config = {{"args.aligned", true}, {"block.y", 2}},
                .time_us = {50},
                .original_time_us = {100},
                .speedup = {2},
                .copy_gb_per_s = 1e6};
    best.plan.credits = {{"args.aligned", 1.9}, {"block.y", 1.02}};
    EXPECT_THAT(first_finding(bench.explained({best})),
                AllOf(StartsWith("narrow_accesses/"), HasSubstr("1.90x as long without `args.aligned=")));
}

TEST(Findings, TheCauseThatTheWinnerRemovedComesFirst) {
    const Scratch scratch;
    OriginalBench bench(in_out_problem(scratch, "out[i] = 0.3 * in[i];", 128, 128));
    Winner best = bench.unbeaten();
    EXPECT_THAT(first_finding(bench.explained({best})), StartsWith("small_grid/"));
    best.config = {{"math.float", true}};
    best.plan.credits = {{"math.float", 2}};
    EXPECT_THAT(first_finding(bench.explained({best})),
                AllOf(StartsWith("double_arithmetic/"), HasSubstr("2.00x as long without")));
}

TEST(Findings, NameLowOccupancy) {
    const Scratch scratch;
    EXPECT_THAT(first_finding(in_out_problem(scratch, R"(
        __shared__ float tile[10240];
        tile[threadIdx.x] = in[i];
        __syncthreads();
        out[i] = tile[127 - threadIdx.x];)",
                                             2048, 2048)),
                AllOf(StartsWith("low_occupancy/: Occupancy is 12%"), HasSubstr("40 KiB of shared memory")));
}

}  // namespace
}  // namespace warptune::testing
