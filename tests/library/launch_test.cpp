#include <thread>

#include "core/checks.hpp"
#include "db/catalog.hpp"
#include "db/store.hpp"
#include "tests/library/library_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::StartsWith;
using Ints = std::vector<int>;

Ints counting(std::size_t length, int first = 0, int step = 1) {
    Ints values(length);
    for (int& value : values) value = std::exchange(first, first + step);
    return values;
}

class LibraryLaunch : public LibraryTest {
protected:
    void tune(const std::string& name) const {
        json({"tune", project_file("tests/library/files/" + name + ".toml"), "--budget", "all"});
    }

    // Its database is closed by the time that it is used.
    StoredKernel load(const Query& query) const {
        StoredKernel kernel = Database(file()).load(query);
        check(kernel.best().status);
        return kernel;
    }

    static int* upload(const Ints& values) {
        CUdeviceptr address = 0;
        EXPECT_EQ(cuMemAlloc(&address, 4 * values.size()), CUDA_SUCCESS);
        EXPECT_EQ(cuMemcpyHtoD(address, values.data(), 4 * values.size()), CUDA_SUCCESS);
        return reinterpret_cast<int*>(address);  // NOLINT(performance-no-int-to-ptr)
    }

    static Ints download(const int* data, std::size_t length) {
        Ints values(length);
        EXPECT_EQ(cuMemcpyDtoH(values.data(), reinterpret_cast<CUdeviceptr>(data), 4 * length), CUDA_SUCCESS);
        return values;
    }

    static std::string outcome(warptune_status status) {
        if (status != WARPTUNE_OK)
            return std::string(warptune_last_route()) + ": " + warptune_error_message();
        return std::string(warptune_last_route()) + ": " + warptune_last_route_reason();
    }
};

TEST_F(LibraryLaunch, CodeBuiltForAnotherElementSizeIsNeverLoadedOrExported) {
    for (const char* bytes : {"4", "8"})
        json({"tune", "gather", "--size", std::string("cols=8,rows=4,levels=4,element_bytes=") + bytes,
              "--budget", "1"});
    const auto with_bytes = [&](int bytes) {
        return Database(file()).load(Query("gather", {{"cols", 7}, {"element_bytes", bytes}})).best().status;
    };
    EXPECT_EQ(with_bytes(4), WARPTUNE_OK);
    EXPECT_EQ(with_bytes(2), WARPTUNE_ERROR_NOT_FOUND);
    EXPECT_THAT(refusal({"export", "gather", "--all", "--size", "element_bytes=2"}),
                HasSubstr("--size element_bytes=2"));
    EXPECT_THAT(run({"export", "gather", "--all", "--size", "cols=7,element_bytes=4"}).out,
                HasSubstr("using Element = unsigned;"));
}

TEST_F(LibraryLaunch, RunsTheWinnerOnlyOnCallsThatItIsRightFor) {
    tune("scale");
    const StoredKernel scale = load({"scale", {{"n", 1000}}});
    EXPECT_EQ(scale.best().match, WARPTUNE_MATCH_NEAREST);
    int* in = upload(counting(2000));
    int* out = upload(Ints(2000));
    EXPECT_THAT(outcome(scale.launch(32, 32, nullptr, in, out, 1000, 0.F)),
                HasSubstr("'gain', which you have not set"));

    int gain = 2;
    const auto run_on = [&](int* from, int* to, int n, int block = 32) {
        const Ints before = download(from, n);
        gain++;
        check(scale.set_symbol("gain", &gain, sizeof gain));
        std::string route = outcome(scale.launch((n + block - 1) / block, block, nullptr, from, to, n, 0.F));
        EXPECT_EQ(download(to, n), counting(n, gain * before[0], gain * (before[1] - before[0]))) << route;
        return route;
    };
    EXPECT_EQ(run_on(in, out, 1000), "tuned: ");
    EXPECT_EQ(run_on(in, out, 1000), "tuned: ");
    EXPECT_EQ(run_on(in, out, 2000), "tuned: ");
    EXPECT_EQ(run_on(in + 128, out + 2, 1000), "tuned: ");
    EXPECT_EQ(run_on(in, out, 999), "original: it needs n % 2 == 0");
    EXPECT_EQ(run_on(in, out, 1000, 64), "original: it needs blockDim.x == 32");
    EXPECT_THAT(run_on(in, out + 1, 1000), StartsWith("original: the address of 'out'"));
    EXPECT_THAT(run_on(in + 4, out, 1000), StartsWith("original: the address of 'in'"));
    std::thread([&] {
        EXPECT_EQ(outcome(scale.launch(1, 32, nullptr, in, out, 32, 0.F)), "tuned: ");
    }).join();
    EXPECT_EQ(run_on(in, in + 1000, 1000), "tuned: ");
    EXPECT_EQ(run_on(in, in, 1000), "original: 'in' and 'out' overlap");

    int read_back = 0;
    check(scale.get_symbol("gain", &read_back, sizeof read_back));
    cuCtxSynchronize();
    EXPECT_EQ(read_back, gain);
    EXPECT_EQ(scale.set_symbol("gain", &gain, 2), WARPTUNE_ERROR_ARGUMENT);
    EXPECT_EQ(scale.set_symbol("loss", &gain, 4), WARPTUNE_ERROR_ARGUMENT);
    EXPECT_THAT(outcome(scale.launch(1, 32, nullptr, in, out, 32)), HasSubstr("takes 4 arguments"));
    EXPECT_THAT(outcome(scale.launch(1, 32, nullptr, in, out, 32, 0.0)), HasSubstr("'unused' as float"));
    EXPECT_THAT(outcome(scale.launch(0, 32, nullptr, in, out, 0, 0.F)), StartsWith("none: "));
    EXPECT_THAT(outcome(StoredKernel().launch(1, 32, nullptr)), HasSubstr("not loaded"));
}

TEST_F(LibraryLaunch, CountsAHaloInOverlapsAndHoldsANullPointerToBeingNull) {
    tune("smooth");
    const StoredKernel smooth = load({"smooth"});
    int* memory = upload(counting(256));
    const int* no_bias = nullptr;
    const LaunchConfig told = LaunchConfig(2, 32).length({"in", 72}).length({"out", 64});
    EXPECT_EQ(outcome(smooth.launch(told, memory + 68, memory, no_bias)), "tuned: ");
    EXPECT_EQ(download(memory, 64), counting(64, 136, 2));
    EXPECT_EQ(outcome(smooth.launch(told, memory + 64, memory, no_bias)), "original: 'in' and 'out' overlap");
    EXPECT_EQ(outcome(smooth.launch(2, 32, nullptr, memory + 68, memory, memory + 192)),
              "original: it needs bias == 0");
    EXPECT_THAT(outcome(smooth.launch(2, 32, nullptr, memory + 68, memory, no_bias)),
                StartsWith("original: the length of 'in' is not known"));
}

TEST_F(LibraryLaunch, ARelaidWinnerComesOnlyOnRequestAndWithItsConversion) {
    tune("row_sums");
    const int rows = 333;
    const Query query("row_sums", {{"rows", rows}});
    const StoredKernel plain = load(query);
    const StoredKernel relaid = load(Query(query).use(WARPTUNE_USE_RELAID));
    EXPECT_EQ(plain.relaid_buffer(0), nullptr);
    EXPECT_STREQ(relaid.relaid_buffer(0), "table");

    const LaunchConfig config((rows + 31) / 32, 32);
    int* table = upload(counting(666));
    int* converted = upload(Ints(666));
    int* sums = upload(Ints(rows));
    std::size_t bytes = 0;
    check(relaid.relaid_bytes("table", &bytes, config, table, sums, rows));
    EXPECT_EQ(bytes, 2664U);
    check(relaid.to_relaid("table", table, converted, config, table, sums, rows));
    EXPECT_EQ(outcome(relaid.launch(config, converted, sums, rows)), "tuned: ");
    EXPECT_EQ(download(sums, rows), counting(rows, 2, 6));

    table = upload(Ints(666));
    sums = upload(Ints(rows));
    check(relaid.to_plain("table", converted, table, config, table, sums, rows));
    EXPECT_EQ(outcome(plain.launch(config, table, sums, rows)), "original: ");
    EXPECT_EQ(download(sums, rows), counting(rows, 2, 6));
    EXPECT_EQ(relaid.launch(200, 32, nullptr, converted, sums, 6400), WARPTUNE_ERROR_UNSUITABLE);
    EXPECT_EQ(plain.relaid_bytes("table", &bytes, config, table, sums, rows), WARPTUNE_ERROR_ARGUMENT);
}

TEST_F(LibraryLaunch, ALayoutsPaddingIsNotTakenForElements) {
    tune("padded");
    const StoredKernel relaid = load(Query("padded").use(WARPTUNE_USE_RELAID));
    const LaunchConfig config(4, 32);
    int* table = upload(counting(200));
    int* converted = upload(Ints(256));
    int* sums = upload(Ints(100));
    check(relaid.to_relaid("table", table, converted, config, table, sums, 100));
    EXPECT_EQ(outcome(relaid.launch(config, converted, sums, 100)), "tuned: ");
    EXPECT_EQ(download(sums, 100), counting(100, 2, 6));
    EXPECT_EQ(relaid.launch(config, table, sums, 100), WARPTUNE_ERROR_UNSUITABLE);
}

TEST_F(LibraryLaunch, ARelaidWinnerStillDoubtsTheLengthOfAnotherBuffer) {
    tune("biased");
    // As a variant that copies all of `bias` would have it.
    Answer found = Catalog(file()).find({.name = "biased", .kind = WinnerKind::relaid});
    found.winner.plan.routes[0].checks.push_back(condition_check(Expression::parse("bias.length == 64")));
    Store store(file());
    store.finish_run(store.begin_run({found.run.device, found.run.toolchain, found.run.subject}),
                     {Catalog(file()).find({.name = "biased"}).winner, found.winner}, 1);

    const StoredKernel relaid = load(Query("biased").use(WARPTUNE_USE_RELAID));
    const LaunchConfig config(1, 64);
    int* table = upload(Ints(128));
    int* sums = upload(Ints(64));
    EXPECT_EQ(outcome(relaid.launch(config, table, upload(Ints(64)), sums, 64, 0.F)), "tuned: ");
    EXPECT_THAT(outcome(relaid.launch(config, table, upload(Ints(1)), sums, 64, 0.F)),
                HasSubstr("the length of 'bias' is not known"));
}

TEST_F(LibraryLaunch, APitchedBufferIsWrittenAndReadThroughATexture) {
    tune("bump");
    const StoredKernel bump = load({"bump"});
    const auto run_with = [&](std::size_t pitch, const LaunchConfig& config) {
        const std::size_t length = 3 * pitch / 4;
        Ints expected = counting(length);
        int* cells = upload(expected);
        const std::array<std::size_t, 4> plane{reinterpret_cast<std::size_t>(cells), pitch, 280, 3};
        std::string route = outcome(bump.launch(config, plane, 70, 3));
        for (std::size_t k = 0; k < length; k++) expected[k] += k % (pitch / 4) < 70;
        EXPECT_EQ(download(cells, length), expected);
        return route;
    };
    EXPECT_EQ(run_with(512, {3, 32}), "tuned: ");
    EXPECT_EQ(run_with(1024, LaunchConfig(3, 32).length({"plane", 3})), "tuned: ");
    EXPECT_THAT(run_with(300, {3, 32}), StartsWith("original: the address or pitch"));
}

// Nothing that this kernel is given tells how long its buffers are, which the overlap check must know.
TEST_F(LibraryLaunch, LengthsComeFromTheQueryTheCallOrTheAllocationElseTheOriginalRuns) {
    scratch.write("k.cu",
                  "__global__ void k(const int* in, int* out) {\n    int i = blockIdx.x * blockDim.x + "
                  "threadIdx.x;\n    out[i] = in[i] + 1;\n}\n");
    scratch.write("p.toml", R"toml(source = "k.cu"
kernel = "k"
sizes = { n = 4096 }
launch = { grid = ["n // 4"], block = [4] }
args = { in = { shape = ["n"], fill = "i" }, out = { shape = ["n"] } }
)toml");
    json({"tune", "p.toml", "--budget", "12"});
    const StoredKernel told = load({"p", {{"n", 4096}}});
    const StoredKernel untold = load({"p"});
    const auto run_on = [](const StoredKernel& kernel, const LaunchConfig& config, int n,
                           bool apart = false) {
        int* in = upload(counting(2 * n));
        int* out = apart ? upload(Ints(n)) : in + n;
        std::string route = outcome(kernel.launch(config, in, out));
        EXPECT_EQ(download(out, n), counting(n, 1));
        return route;
    };
    EXPECT_EQ(run_on(told, {1024, 4}, 4096), "tuned: ");
    EXPECT_THAT(run_on(told, {2048, 4}, 8192), StartsWith("original: "));
    EXPECT_THAT(run_on(untold, {1024, 4}, 4096), StartsWith("original: the length of 'out' is not known"));
    EXPECT_EQ(run_on(untold, {2048, 4}, 8192, true), "tuned: ");
    EXPECT_EQ(run_on(untold, LaunchConfig(1024, 4).length({"in", 4096}).length({"out", 4096}), 4096),
              "tuned: ");
}

TEST_F(LibraryLaunch, AnInitialisedVariableThatTheProgramSetsMustBeGivenAndOthersNeedNot) {
    scratch.write("k.cu", R"(
__constant__ int gain = 2, fixed[2] = {0, 1};
__global__ void k(int* out) { out[threadIdx.x] = gain * threadIdx.x + fixed[threadIdx.x / 32]; }
void set_gain(int value) { cudaMemcpyToSymbol(gain, &value, sizeof value); })");
    scratch.write("p.toml",
                  "source = \"k.cu\"\nkernel = \"k\"\nlaunch = { grid = [1], block = [32] }\n"
                  "args.out = { shape = [32] }");
    json({"tune", "p.toml", "--budget", "2"});
    const StoredKernel kernel = load({"p"});
    int* out = upload(Ints(32));
    EXPECT_THAT(outcome(kernel.launch(1, 32, nullptr, out)), HasSubstr("'gain', which you have not set"));
    const int gain = 5;
    check(kernel.set_symbol("gain", &gain, sizeof gain));
    check(kernel.launch(1, 32, nullptr, out));
    EXPECT_EQ(download(out, 32), counting(32, 0, 5));
    EXPECT_THAT(run({"export", "p"}).out, ::testing::AllOf(HasSubstr("const int* gain_value"),
                                                           ::testing::Not(HasSubstr("fixed_value"))));
}

// With no [original], params that only the launch uses give a winner that is the caller's own kernel.
TEST_F(LibraryLaunch, ALaunchOnlyWinnerServesTheCallersKernelAndExportsAsAHeader) {
    scratch.write("k.cu",
                  "__global__ void k(int* out, int n) {\n    int i = blockIdx.x * blockDim.x + "
                  "threadIdx.x;\n    if (i < n) out[i] = i;\n}\n");
    scratch.write("p.toml", R"toml(source = "k.cu"
kernel = "k"
rewrite = false
any_size = true
sizes = { n = 2048 }
params = { THREADS = [1, 128] }
launch = { grid = ["ceil_div(n, THREADS)"], block = ["THREADS"] }
args = { out = { shape = ["n"] }, n = "n" }
)toml");
    json({"tune", "p.toml", "--size", "n=2048", "--size", "n=4096"});
    const Database database(file());
    const Best best = database.own_launch({"p", {{"n", 1000}}});
    EXPECT_EQ(best.match, WARPTUNE_MATCH_NEAREST);
    EXPECT_EQ(best.grid().x, 8U);
    EXPECT_EQ(best.block().x, 128U);
    EXPECT_THAT(run({"export", "p", "--header", "--own-kernel"}).out, HasSubstr("#define P_THREADS 128"));
    EXPECT_THAT(run({"export", "p", "--all"}).out, HasSubstr("p_try_tuned_2("));
    EXPECT_THAT(refusal({"export", "p", "--all", "--relaid"}), HasSubstr("only one"));
}

}  // namespace
}  // namespace warptune::testing
