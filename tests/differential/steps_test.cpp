// A route of several steps with scratch memory, through the GPU worker, the library and an export.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <numeric>

#include "tests/differential/nvcc.hpp"
#include "tests/differential/platform.hpp"
#include "tests/differential/process.hpp"
#include "tests/differential/runner.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/output/export.hpp"
#include "tuner/variant/assumptions.hpp"

namespace warptune::differential {
namespace {

using ::testing::HasSubstr;

constexpr double slowest_us = 1e9;  // a best time that every variant could beat

constexpr const char* one_thread_sum = R"(
__global__ void total(const int* in, int* out, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += in[i];
    out[0] = sum;
})";

constexpr const char* sum_problem = R"toml(
source = "total.cu"
kernel = "total"
sizes = { n = 1000 }
launch = { grid = [1], block = [1] }
args = { in = { shape = ["n"], fill = "i + 1" }, out = { shape = [1] }, n = "n" })toml";

constexpr const char* two_step_sum = R"(
__global__ void total(const int* in, int* out, int n, int* sums) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&sums[blockIdx.x], in[i]);
}
__global__ void finish(const int* sums, int count, int* out) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += sums[i];
    out[0] = sum;
}
)";

// A call on the numbers from `first` up.
struct Summation {
    Summation(int count, int first, CUstream stream) {
        std::vector<int> values(count);
        std::iota(values.begin(), values.end(), first);
        wanted = std::accumulate(values.begin(), values.end(), 0);
        in = upload({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(int)});
        cuda().synchronize_context();
        call = {.arguments = {bytes_of(in.get()), bytes_of(out.get()), bytes_of(count)},
                .lengths = {{"in", count}, {"out", 1}},
                .tells_lengths = true,
                .stream = stream};
    }

    static std::string bytes_of(const auto& value) {
        return {reinterpret_cast<const char*>(&value), sizeof value};
    }
    bool is_right() const { return download(out.get(), sizeof(int)) == bytes_of(wanted); }

    DeviceMemory in;
    DeviceMemory out = upload(bytes_of(-1));
    int wanted = 0;
    Invocation call;
};

CUstream new_stream() {
    CUstream stream = nullptr;
    cuda().create_stream(&stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

// For those that only tests call.
template <class... Parameters>
void call_driver(const char* symbol, Parameters... arguments) {
    EntryPoint<int(Parameters...)>(cuda().library, symbol, true)(arguments...);
}

class Steps : public DifferentialTest {
protected:
    void SetUp() override {
        DifferentialTest::SetUp();
        if (!harness) return;
        if (!has_memory_pools(harness->gpu().device())) GTEST_SKIP() << "this device has no memory pools";
        folder = harness->folder("steps");
        std::ofstream(folder / "total.cu") << one_thread_sum;
        std::ofstream(folder / "total.toml") << sum_problem;
        generator.emplace(load_problem(folder / "total.toml"), harness->gpu().info().target,
                          harness->compiler());
    }

    // Clears a sum for each block, adds to them, and adds them up.
    Variant two_steps(const std::string& scratch_bytes = "4 * ceil_div(n, 64)") const {
        Variant variant = generator->original();
        Listing code;
        code.add(two_step_sum);
        variant.source.further_kernels = {"finish"};
        variant.source.unit = variant.source.unit.with_kernel(code, "total", variant.source.further_kernels);
        variant.needs = Needs::generated_kernel;
        variant.lengths_known = false;

        const Binding sums{.kind = Binding::Kind::scratch};
        const Expression blocks = Expression::parse("ceil_div(n, 64)");
        Step add{.bindings = first_launch(variant.route).bindings};
        add.launch.grid[0] = blocks;
        add.launch.block[0] = Expression::parse("64");
        add.bindings.push_back(sums);
        const Step finish{
            .entry = {"finish"},
            .bindings = {sums, {.kind = Binding::Kind::computed, .value = blocks}, {.parameter = 1}}};
        variant.route = {.label = "tuned",
                         .steps = {{.kind = Step::Kind::clear}, add, finish},
                         .scratch = {{"sums", Expression::parse(scratch_bytes)}}};
        assume(variant.route, Expression::parse("n >= 100"));
        assume_distinct_buffers(variant.route, generator->call());
        return variant;
    }

    void check_streams_and_threads(Runner& runner) {
        harness->for_each(
            4, [&](std::size_t k) { return fmt::format("thread {}", k); },
            [&](std::size_t k) {
                const std::array streams{new_stream(), new_stream()};
                std::vector<Summation> sums;
                sums.reserve(6);
                for (int turn = 0; turn < 6; turn++)
                    sums.emplace_back(100 + 333 * turn, static_cast<int>(k), streams[turn % 2]).call.waits =
                        false;
                for (const Summation& sum : sums) EXPECT_EQ(runner.launch(sum.call), "tuned");
                cuda().synchronize_context();
                for (const Summation& sum : sums) EXPECT_TRUE(sum.is_right());
            });
    }

    static void check_capture(Runner& runner) {
        Summation captured(500, 1, new_stream());
        Summation beside(700, 2, new_stream());
        captured.call.waits = beside.call.waits = false;
        CUgraph graph = nullptr;
        call_driver("cuStreamBeginCapture_v2", captured.call.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
        EXPECT_EQ(runner.launch(captured.call), "original");
        EXPECT_EQ(runner.launch(beside.call), "tuned");
        call_driver("cuStreamEndCapture", captured.call.stream, &graph);
        CUgraphExec replay = nullptr;
        call_driver("cuGraphInstantiateWithFlags", &replay, graph, 0ULL);
        call_driver("cuGraphLaunch", replay, captured.call.stream);
        cuda().synchronize_context();
        EXPECT_TRUE(captured.is_right());
        EXPECT_TRUE(beside.is_right());
    }

    std::filesystem::path folder;
    std::optional<Generator> generator;
};

TEST_F(Steps, AreVerifiedAndTimedAsAWhole) {
    DiskCache cache({}, 0);
    Builder builder(harness->compiler(), cache, generator->target().arch, {});
    const std::unique_ptr<Bench> bench = open_gpu_bench(0);
    bench->prepare(make_setup(*generator, builder));
    const auto compiled = [&](const Variant& variant) {
        const Candidate candidate =
            make_candidate(*generator, variant, builder.build({variant.source}).front(), {});
        if (candidate.status != Status::ok) throw std::runtime_error(candidate.detail);
        return candidate.runnable;
    };

    const Measurement right = bench->measure(compiled(two_steps()), slowest_us);
    EXPECT_EQ(right.status, Status::ok) << right.detail;
    EXPECT_TRUE(right.bit_identical);

    Variant longer = two_steps();
    longer.route.steps.resize(20, Step(longer.route.steps.back()));
    const std::optional<Samples> times_us = bench->race({compiled(two_steps()), compiled(longer)}, 3);
    ASSERT_TRUE(times_us);
    EXPECT_GT(median(times_us->back()).value, 1.5 * median(times_us->front()).value);

    Variant uncleared = two_steps();
    uncleared.route.steps.erase(uncleared.route.steps.begin());
    EXPECT_EQ(bench->measure(compiled(uncleared), slowest_us).status, Status::mismatch);

    const Measurement too_large = bench->measure(compiled(two_steps("n * 10000000000")), slowest_us);
    EXPECT_EQ(too_large.status, Status::resource_limit);
    EXPECT_TRUE(too_large.is_transient);

    const Measurement too_small = bench->measure(compiled(two_steps("4 * (n // 64)")), slowest_us);
    EXPECT_EQ(too_small.status, Status::out_of_bounds);
    EXPECT_THAT(too_small.detail, HasSubstr("past the end of 'sums'"));
}

TEST_F(Steps, AreTakenByTheLibraryAndByAnExport) {
    // At one size, no device has room for it.
    const ForcedWinner winner = force_winner(
        *harness, *generator, {two_steps("4 * ceil_div(n, 64) + (n == 101) * 10000000000000")}, folder);
    ASSERT_EQ(winner.why_not, "");
    EXPECT_EQ(winner.answer.needs, Needs::generated_kernel);
    EXPECT_THAT(export_source(merge_winners({winner.answer}), "all.cu"),
                HasSubstr("__global__ void finish("));

    for (const std::unique_ptr<Runner>& runner :
         {load_from_library(winner), build_export(*harness, winner)}) {
        SCOPED_TRACE(runner->name());
        for (const auto& [count, route] :
             {std::pair(1000, "tuned"), {99, "original"}, {101, "original"}, {4097, "tuned"}}) {
            const Summation sum(count, 3, nullptr);
            EXPECT_EQ(runner->launch(sum.call), route) << count;
            EXPECT_TRUE(sum.is_right()) << count;
        }
        check_streams_and_threads(*runner);
        check_capture(*runner);
    }

    if (!platform().on_gpu()) return;
    compile_object(*harness, folder / "tuned.cu", folder / "selftest.o", {"-DWARPTUNE_SELFTEST"});
    run_process({link_program(*harness, folder / "selftest.o")}, folder / "selftest.log");
}

}  // namespace
}  // namespace warptune::differential
