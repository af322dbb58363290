#include <gmock/gmock.h>
#include <sys/wait.h>

#include "core/atomic_file.hpp"
#include "core/input_error.hpp"
#include "tests/output/plans.hpp"
#include "tuner/output/arithmetic.hpp"
#include "tuner/output/beside.hpp"
#include "tuner/output/constants.hpp"
#include "tuner/output/cpp_text.hpp"
#include "tuner/output/export.hpp"

namespace warptune::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

// Its output, and then its exit status.
std::string run_in(const Scratch& scratch, const std::string& command) {
    const int status =
        std::system(fmt::format("cd '{}' && ({}) > log 2>&1", scratch.folder().string(), command).c_str());
    return read_bytes(scratch / "log") + fmt::format("exit {}", WEXITSTATUS(status));
}

std::string mix_export(const Scratch& scratch) {
    std::vector<float> floats(302, 0.25F);
    const std::string_view bytes(reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float));
    return export_source(answer_for("mix", mix_plan(scratch.write("a \"b\"?\?/\xE9.raw", bytes))),
                         ExportOptions{.file = scratch / "mix.cu"});
}

void build_for_cpu(const Scratch& scratch, const std::string& name, std::string source,
                   const std::string& main_file) {
    for (std::size_t at = source.find("<<<"); at != std::string::npos; at = source.find("<<<", at)) {
        source.replace(source.find(">>>", at), 3, ")");
        source.replace(at, 3, ", ");
        const std::size_t start = source.find_first_not_of(' ', source.rfind('\n', at) + 1);
        source.insert(source.compare(start, 2, "//") == 0 ? at : start, "fake_launch(");
    }
    scratch.write(name, source);
    scratch.write("cuda_runtime.h", read_bytes(project_file("tests/output/fake_cuda.hpp")));
    ASSERT_EQ(
        run_in(scratch,
               WARPTUNE_CXX
                   " -std=c++14 -Wall -Wextra -Werror -Wno-unknown-pragmas -fsanitize=address,undefined "
                   "-fno-sanitize-recover=all -DWARPTUNE_SELFTEST -I. -o cpu -x c++ '" +
                   main_file + "'"),
        "exit 0");
}

std::string run_on_cpu(const Scratch& scratch, const std::string& arguments) {
    return run_in(scratch, "ASAN_OPTIONS=detect_leaks=0 ./cpu " + arguments);
}

TEST(ExportOnCpu, LauncherRoutesCallsAndSelfTestJudgesThem) {
    const Scratch scratch;
    ASSERT_NO_FATAL_FAILURE(
        build_for_cpu(scratch, "mix.cu", mix_export(scratch), project_file("tests/output/driver.cu")));
    EXPECT_EQ(run_on_cpu(scratch, "application"),
              "no gains yet: none, error\nas tuned: tuned\nthe same gains: tuned\n"
              "after an error: tuned\nwhich stays: 1\nother n: general\nother table: general\nother block: "
              "original\ntoo few registers: original\n"
              "misaligned: original\nodd pitch: original\nnot in place: original\noverlap: original\n"
              "huge length: original\nnegative n: original\nzero n: original\nn beyond its type: original\n"
              "zero divisor: original\nhuge step: original\nmuch shared memory: tuned\n"
              "too much shared memory: none, error\nempty grid: original, error\nreleased: general\nexit 0");

    EXPECT_THAT(run_on_cpu(scratch, ""),
                AllOf(HasSubstr("route: tuned"), HasSubstr("bit for bit"), HasSubstr("medians of 200, cold"),
                      HasSubstr("stored: launcher 50.00 us"), EndsWith("PASS\nexit 0")));
    EXPECT_THAT(run_on_cpu(scratch, "n=1 --no-timing"),
                AllOf(HasSubstr("route: general"), Not(HasSubstr("medians")), EndsWith("PASS\nexit 0")));
    EXPECT_THAT(run_on_cpu(scratch, "n=11 --no-timing"), EndsWith("within the tolerance\nPASS\nexit 0"));
    EXPECT_THAT(run_on_cpu(scratch, "n=12"),
                AllOf(HasSubstr("FAIL: stream.cells[0] is 4.504"), EndsWith("exit 1")));
    EXPECT_THAT(run_on_cpu(scratch, "n=13"), HasSubstr("FAIL: block[65] is 455, and the original gives 464"));
    EXPECT_THAT(run_on_cpu(scratch, "n=14"), HasSubstr("FAIL: in[0] is nan"));
    EXPECT_THAT(run_on_cpu(scratch, "n=301"), HasSubstr("too short"));
    for (const char* wrong : {"slices=3", "n=1.5", "n=", "n=0", "n=-1", "n=3000000000"})
        EXPECT_THAT(run_on_cpu(scratch, wrong), EndsWith("[--no-timing] [n=N]\nexit 2")) << wrong;
}

TEST(ExportOnCpu, RelaidBuffersGoThereAndBackAndNeverReachTheOriginal) {
    const Scratch scratch;
    Answer answer = answer_for("t", relaid_plan());
    answer.run.subject.cache = CacheMode::warm;
    ASSERT_NO_FATAL_FAILURE(build_for_cpu(scratch, "t.cu", export_source(answer), "t.cu"));
    for (const char* sizes : {"", "rows=1", "rows=997"})
        EXPECT_THAT(run_on_cpu(scratch, sizes),
                    AllOf(HasSubstr("route: tuned"), HasSubstr("warm L2"), EndsWith("PASS\nexit 0")));
    EXPECT_THAT(run_on_cpu(scratch, "rows=1000"), EndsWith("invalid value\nexit 1"));
}

// A float for each of 64 cells, of which the kernel writes the first eight.
void expect_verdict(const std::string& original, const std::string& tuned, double tolerance,
                    const char* verdict) {
    const auto kernel = [](const char* space, const std::string& value) {
        return fmt::format(
            "namespace {} {{\n__global__ void put(float* out) {{ out[threadIdx.x] = {}; }}\n}}\n", space,
            value);
    };
    Plan plan{.call = {.kernel = "put",
                       .sizes = {{"unused", 1}},
                       .parameters = {{"out", {"float*"}}},
                       .buffers = {{.name = "out",
                                    .element = scalar_type(Scalar::f32),
                                    .shape = {expr("64")},
                                    .fills = {{"", expr("i")}}}},
                       .launch = {.block = {expr("8"), expr("1"), expr("1")}},
                       .tolerance = tolerance},
              .original = original_route("original::put", 1),
              .fill_source = fill_namespace("unused", fill_kernel(0, "float", "1e9 + 1e6 * i"))};
    plan.routes = {plan.original};
    plan.routes[0].label = "tuned";
    plan.routes[0].steps[0].entry = {"tuned::put"};
    Answer answer = answer_for("put", plan);
    answer.winner.plan.source = kernel("tuned", tuned) + kernel("original", original);
    const Scratch scratch;
    ASSERT_NO_FATAL_FAILURE(build_for_cpu(scratch, "put.cu", export_source(answer), "put.cu"));
    EXPECT_THAT(run_on_cpu(scratch, "--no-timing"), HasSubstr(verdict));
}

TEST(ExportOnCpu, TheSelfTestComparesAsTheTunerDoes) {
    expect_verdict("0.0f", "-0.0f", 0, "FAIL: out[0] is -0, and the original gives 0");
    // The huge values that are left alone do not set the scale.
    expect_verdict("1.0f", "2.0f", 1e-5, "FAIL: out[0] is 2, and the original gives 1");
}

// Writes `items` to each of `n` cells, so that a caller can tell which kernel ran. `width` is no argument.
Answer marking_answer(const Device& device, int n, int items, int width = 4) {
    const auto kernel = [](const char* space, int mark) {
        return fmt::format(
            "namespace {} {{\n__global__ void mark(int* out, int n) {{\n"
            "    if (blockIdx.x < unsigned(n)) out[blockIdx.x] = {};\n}}\n}}\n",
            space, mark);
    };
    Plan plan{
        .call = {.kernel = "mark",
                 .sizes = {{"n", n}, {"width", width}},
                 .parameters = {{"out", {"int*"}}, {"n", {"int"}}},
                 .settings = {{"n", 1, 0, Scalar::i32, expr("n")}},
                 .buffers = {{.name = "out", .element = scalar_type(Scalar::i32), .shape = {expr("n")}}},
                 .launch = {.grid = {expr("n"), expr("1"), expr("1")}}},
        .original = original_route("original::mark", 2)};
    if (items > 0)
        plan.routes = {{.label = "tuned",
                        .config = {{"ITEMS", items}, {"LOAD", "ldg"}},
                        .steps = {{.entry = {"tuned::mark"},
                                   .launch = {.grid = {expr("n + 1"), expr("1"), expr("1")}},
                                   .bindings = plan.original.steps[0].bindings}},
                        .checks = {condition(fmt::format("n % {} == 0", items))}}};
    Answer answer = answer_for("mark", plan);
    answer.winner.plan.source = kernel("tuned", items) + kernel("original", 0);
    answer.run.device = device;
    return answer;
}

TEST(ExportOnCpu, AllPicksByDeviceThenSizeAndElseRunsTheOriginal) {
    const Scratch scratch;
    Answer other_original = marking_answer(h100, 50, 5, 16);
    other_original.winner.plan.source.replace(other_original.winner.plan.source.rfind("= 0"), 3, "= 9");
    const MergedPlan merged =
        merge_winners({marking_answer(h100, 10, 2), marking_answer(h100, 100, 3),
                       marking_answer(h100, 900, 0), marking_answer(h200, 10, 1), marking_answer(orin, 10, 6),
                       marking_answer(h100, 10, 4, 8), other_original});
    EXPECT_THAT(merged.left_out, ElementsAre(HasSubstr("built with another width")));
    const std::string source = export_source(merged);
    EXPECT_THAT(source, AllOf(HasSubstr("|| __CUDA_ARCH__ >= 870"), Not(HasSubstr("% 1 == 0"))));
    ASSERT_NO_FATAL_FAILURE(
        build_for_cpu(scratch, "mark.cu", source, project_file("tests/output/picker.cu")));
    const auto marks = [&](const char* device) { return run_on_cpu(scratch, device); };
    // For n = 12, 96, 15, 7 and 996, and then 12 with the widths 8 and 5.
    EXPECT_EQ(marks("'NVIDIA H100' 132 90 90"), "2 3 3 0 0 4 0 exit 0");
    EXPECT_EQ(marks("'NVIDIA H200' 132 90 90"), "1 1 1 1 1 4 0 exit 0");
    EXPECT_EQ(marks("'NVIDIA GH200' 132 90 90"), "2 3 1 1 0 4 0 exit 0");
    EXPECT_EQ(marks("Orin 16 87 87"), "6 6 0 0 6 0 0 exit 0");
    EXPECT_EQ(marks("'NVIDIA A100' 108 80 80"), "0 0 0 0 0 0 0 exit 0");
    EXPECT_EQ(marks("'NVIDIA H100' 132 90 75"), "0 0 0 0 0 0 0 exit 0");
}

TEST(ExportOnCpu, AHeaderGivesALaunchOnlyWhereItIsValidAndOnlyForTheUsersKernel) {
    const Scratch scratch;
    Answer answer = marking_answer(h100, 12, 3);
    answer.needs = Needs::generated_kernel;
    EXPECT_THROW(export_header(answer), InputError);
    answer.needs = Needs::params;
    scratch.write("main.cu", R"(#include "mark.h"
        int main() {
            mark_geometry tuned;
            const int ldg = 1;
            static_assert(MARK_ITEMS == 3 && MARK_LOAD == 1 && MARK_LAUNCH_BLOCK_X == 1, "");
            return mark_tuned_geometry(&tuned, 7, 1, nullptr, 7) || !mark_tuned_geometry(&tuned, 9, 1, nullptr, 9) ? 1 : tuned.grid.x;
        })");
    ASSERT_NO_FATAL_FAILURE(build_for_cpu(scratch, "mark.h", export_header(answer), "main.cu"));
    EXPECT_EQ(run_on_cpu(scratch, ""), "exit 10");
}

TEST(ExportWithNvcc, BuildsWithoutWarnings) {
    if (!std::filesystem::exists(WARPTUNE_NVCC)) GTEST_SKIP() << "no nvcc";
    const Scratch scratch;
    scratch.write("mix.cu", mix_export(scratch));
    scratch.write("relaid.cu", export_source(answer_for("3d re-laid", relaid_plan())));
    const std::string nvcc = "'" WARPTUNE_NVCC "' -std=c++14 -Xcompiler -Wall,-Wextra ";
    EXPECT_EQ(run_in(scratch, nvcc + "-DWARPTUNE_SELFTEST mix.cu -o mix"), "exit 0");
    EXPECT_EQ(run_in(scratch, nvcc + "-c relaid.cu"), "exit 0");
}

std::string before_selftest(const Answer& answer) {
    const std::string source = export_source(answer);
    return source.substr(0, source.find("#ifdef WARPTUNE_SELFTEST"));
}

TEST(Export, HeadingSaysWhatWasMeasuredAndAssumed) {
    Answer answer = answer_for("t", relaid_plan());
    answer.winner.conversion_us = 120;
    answer.winner.plan.reorders_sums = true;
    answer.winner.plan.options = {"--use_fast_math"};
    EXPECT_THAT(
        before_selftest(answer),
        AllOf(HasSubstr("H100"), HasSubstr("2.00x (95% interval 1.90 to 2.10)"), HasSubstr("smooth"),
              HasSubstr("REORDERED"), HasSubstr("paid back by launch 3"), HasSubstr("rows < 1000"),
              HasSubstr("by_column(row, column, rows)"), HasSubstr("nvcc -arch=sm_90 --use_fast_math -c"),
              Not(HasSubstr("REPLAYED")), Not(HasSubstr("run_original"))));
    answer.winner.speedup = {1.0891, 1.0874, 1.0912};
    EXPECT_THAT(before_selftest(answer), HasSubstr("1.089x (95% interval 1.087 to 1.091)"));
    answer.run.device.replayed = true;
    EXPECT_THAT(export_source(answer).substr(0, 200), HasSubstr("REPLAYED"));
    answer.match = Match::original;
    EXPECT_THROW(export_source(answer), InputError);
}

TEST(Export, AnOriginalThatWonGetsNoChecks) {
    Plan plan = relaid_plan();
    plan.routes.clear();
    plan.layouts.clear();
    EXPECT_THAT(before_selftest(answer_for("t", plan)),
                AllOf(HasSubstr("no variant beat the original"),
                      HasSubstr("launch(::t_kernels::original::transposed, grid, block, 0, stream)("),
                      HasSubstr("t_launch(dim3 grid, dim3 block, const int* table, int* sums, int rows, "
                                "cudaStream_t stream = 0)"),
                      Not(HasSubstr("apart(")), Not(HasSubstr("t_handle"))));
}

TEST(Export, BesideTheKernelItSetsAsideMacrosThatWouldBreakItOrItsHeaders) {
    Plan plan = relaid_plan();
    plan.layouts.clear();
    const BesideCode beside =
        beside_code({answer_for("t", plan)}, {.name = "t", .macros = {"max", "rows", "LENGTH"}});
    EXPECT_THAT(beside.includes,
                AllOf(HasSubstr("#undef max\n"), HasSubstr("<mutex>"), Not(HasSubstr("LENGTH"))));
    EXPECT_THAT(beside.code, AllOf(HasSubstr("#undef rows\n"), Not(HasSubstr("LENGTH"))));
}

TEST(CppText, UsersTextCannotLeaveItsComment) {
    EXPECT_EQ(cpp_comment("a\nint x;\r b?\?/ c\\ "), "// a int x; b?/ c\\.\n");
    EXPECT_EQ(cpp_identifier("3d--blur!"), "kernel_3d_blur");
    EXPECT_EQ(cpp_identifier("\xC3\xA9"), "kernel");
}

TEST(HostArithmetic, GuardsOnlyWhatCanGoWrongAndOnlyWhereItRuns) {
    const HostVariables variables{{"a", {.local = {"a"}, .magnitude = 0x1p31 - 1}},
                                  {"b", {.local = {"b"}, .magnitude = 0x1p31 - 1}}};
    const auto conditions = [&](const char* text) {
        HostArithmetic arithmetic(variables);
        arithmetic.number(expr(text));
        return arithmetic.conditions();
    };
    EXPECT_THAT(conditions("a * b // 4 + 1"), ElementsAre());
    EXPECT_THAT(conditions("a % b"), ElementsAre("b != 0"));
    EXPECT_THAT(conditions("a // b if a > 2 else 0"), ElementsAre("(!(a > 2) || b != 0)"));
    EXPECT_THAT(conditions("a * b * a"), ElementsAre(HasSubstr("< 1e+18")));
    EXPECT_THAT(conditions("1 << a"), ElementsAre("0 <= a && a < 63", HasSubstr("< 1e+18")));
}

TEST(AtomicFile, ReplacesThroughALinkAndLeavesNothingElse) {
    const Scratch scratch;
    const auto file = scratch.write("old.cu", "old");
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    std::filesystem::create_symlink(file, scratch / "link.cu");
    write_file_atomically(scratch / "link.cu", "new");
    EXPECT_EQ(read_bytes(file), "new");
    EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms::owner_all);
    EXPECT_THROW(write_file_atomically(scratch / "none/a.cu", ""), InputError);
    EXPECT_THROW(write_file_atomically(scratch.folder(), ""), InputError);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}), 2);
}

TEST(AtomicFile, AFullDiskKeepsTheOldFile) {
    const Scratch scratch;
    const auto file = scratch.write("old.cu", "old");
    {
        const FileSizeLimit limit(100);
        EXPECT_THROW(write_file_atomically(file, std::string(200, 'x')), std::runtime_error);
    }
    EXPECT_EQ(read_bytes(file), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}), 1);
}

}  // namespace
}  // namespace warptune::testing
