// Originals whose output depends on the order of their threads: rightly, through atomics, or by a race.
#include "tests/cli/tuning_test.hpp"

namespace warptune::testing {
namespace {

using ::testing::Contains;
using ::testing::Not;

class VaryingOutput : public TuningTest {
protected:
    // `k` has `i`, the thread's number, and `in`, which holds n floats around 0.
    void write_kernel(std::string_view parameters, std::string_view body, std::string_view args, int modes) {
        environment["WARPTUNE_TEST_SHUFFLE"] = "1";
        write_problem(
            fmt::format("__global__ void k(const float* in, int n, {}) {{\n"
                        "int i = blockIdx.x * blockDim.x + threadIdx.x;\nif (i >= n) return;\n{}\n}}",
                        parameters, body),
            fmt::format(R"toml(
sizes = {{ n = {} }}
params = {{ MODE = "range({})" }}
launch = {{ grid = ["ceil_div(n, 64)"], block = [64] }}
[args]
in = {{ shape = ["n"], fill = "uniform(-1, 1)" }}
n = "n"
{})toml",
                        on_gpu ? 1 << 21 : 4000, modes, args));
    }

    void write_derived(std::string_view source, std::string_view rest) const {
        scratch.write("k.cu", source);
        scratch.write("p.toml", fmt::format("source = \"k.cu\"\nkernel = \"k\"\n{}", rest));
    }

    static std::vector<std::string> warnings(const nlohmann::json& result) { return result["warnings"]; }
};

TEST_F(VaryingOutput, FloatAtomicsGetTheToleranceThatTheOriginalNeeds) {
    // The sums cancel to a small part of their terms.
    write_kernel("float* sums",
                 "if (MODE == 1) i = n - 1 - i;\n"
                 "const float term = i < n / 2 ? in[i] : -0.99f * in[i - n / 2];\n"
                 "atomicAdd(&sums[i % 8], MODE == 2 && i < n / 2 ? 1.01f * term : term);",
                 "sums = { shape = [8], fill = 0 }", 3);
    const nlohmann::json result = tune();
    EXPECT_EQ(fate(result, 1), "ok");
    EXPECT_THAT(fate(result, 2), HasSubstr("mismatch: sums["));
    EXPECT_GT(result["best"]["variations"]["sums"]["tolerance"], 1e-5);
    EXPECT_THAT(run({"tune", "p.toml"}).out, HasSubstr("'sums' was compared to a tolerance of"));
    EXPECT_THAT(check_export("p"), HasSubstr("'sums' was compared to a tolerance of"));
    EXPECT_THAT(refusal({"tune", "p.toml", "--bit-identical"}),
                HasSubstr("Its atomics land in another order"));
}

TEST_F(VaryingOutput, AListIsComparedRecordByRecordInAnyOrder) {
    // MODE 2 parts each record's two buffers, and MODE 3 its two integers. Each buffer keeps its values.
    write_kernel(
        "int* pairs, float* values, int* count",
        "if (MODE == 1) i = n - 1 - i;\n"
        "if (i % 8 > 1) return;\n"
        "const int slot = atomicAdd(count, 1);\n"
        "pairs[2 * slot] = MODE == 4 && i == 8 ? 9 : i;\n"
        "pairs[2 * slot + 1] = -(MODE == 3 ? i ^ 1 : i);\n"
        "values[slot] = in[MODE == 2 ? i ^ 1 : i];",
        "pairs = { shape = [\"n\", 2] }\nvalues = { shape = [\"n\"] }\ncount = { shape = [1], fill = 0 }", 5);
    const nlohmann::json result = tune({"--budget", "all"});
    EXPECT_EQ(fate(result, 1), "ok");
    for (const int mode : {2, 3, 4})
        EXPECT_THAT(fate(result, mode), HasSubstr("holds other records")) << mode;
    EXPECT_EQ(result["best"]["variations"],
              nlohmann::json::parse(R"({"pairs": {"record_bytes": 8}, "values": {"record_bytes": 4}})"));
    check_export("p");
}

TEST_F(VaryingOutput, TwoListsOfOneKernelAreComparedApart) {
    write_kernel("int* low, int* high, int* counts",
                 "if (MODE == 1) i = n - 1 - i;\n"
                 "if (in[i] < -0.5f) low[atomicAdd(counts, 1)] = i;\n"
                 "if (in[i] > 0.5f) high[atomicAdd(counts + 1, 1)] = i;",
                 "low = { shape = [\"n\"] }\nhigh = { shape = [\"n\"] }\ncounts = { shape = [2], fill = 0 }",
                 2);
    environment.erase("WARPTUNE_TEST_SHUFFLE");
    EXPECT_EQ(failures(tune()), 0);
}

TEST_F(VaryingOutput, WorkTakenFromAQueueKeepsItsPlace) {
    write_kernel("float* out, int* next", "i = atomicAdd(next, 1);\nout[i] = in[MODE ? i ^ 1 : i];",
                 "out = { shape = [\"n\"] }\nnext = { shape = [1], fill = 0 }", 2);
    EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: out[0]"));
}

TEST_F(VaryingOutput, AndSoDoesWorkThatOnlyItsNumberDefines) {
    for (const char* result : {"(p ^ MODE) % 8 * 0.5f", "steps"}) {
        write_kernel("float* out, int* next",
                     fmt::format("const int p = atomicAdd(next, 1);\nint steps = 0;\n"
                                 "for (int rest = p ^ MODE; rest > 0; rest /= 3) steps++;\nout[p] = {};",
                                 result),
                     "out = { shape = [\"n\"] }\nnext = { shape = [1], fill = 0 }", 2);
        EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: out[0]")) << result;
    }
}

TEST_F(VaryingOutput, ARecordCannotPassInAnotherCountersList) {
    const auto write = [&](std::string_view record) {
        write_kernel(
            "int* sorted, int* cursors",
            fmt::format("const int slot = atomicAdd(cursors + i % 8, 1);\nsorted[MODE ? i : slot] = {};",
                        record),
            "sorted = { shape = [\"n\"] }\ncursors = { shape = [8], fill = \"i * (n / 8)\" }", 2);
    };
    write("i % 8");
    EXPECT_THAT(fate(tune(), 1), HasSubstr("mismatch: sorted[1]"));
    write("i");
    EXPECT_THAT(refusal({"tune", "p.toml"}), HasSubstr("'sorted' holds a list for each of many counters"));
}

TEST_F(VaryingOutput, AtomicsOnOneBufferDoNotExcuseARaceOnAnother) {
    write_kernel("float* u, float* change",
                 "const float v = (u[(i + 64) % n] + u[(i + n / 2) % n]) / 2;\n"
                 "atomicAdd(change, fabsf(v - u[i]));\nu[i] = v;",
                 "u = { shape = [\"n\"], fill = \"uniform(300, 303)\" }\nchange = { shape = [1], fill = 0 }",
                 1);
    EXPECT_THAT(refusal({"tune", "p.toml"}), HasSubstr("Its threads race on 'u'"));
}

TEST_F(VaryingOutput, AnotherKernelsMistakeIsNoRaceOfTheOriginals) {
    write_derived(
        "__global__ void plain(int* v) { v[blockIdx.x * 32 + threadIdx.x] = 2; }\n"
        "__global__ void k(int* v) { v[blockIdx.x * blockDim.x + threadIdx.x] = MODE ? 2 : 3; }",
        "rewrite = true\nparams = { MODE = [0, 1] }\nlaunch = { grid = [8], block = [32] }\n"
        "original = { source = \"k.cu\", kernel = \"plain\", launch = { grid = [8], block = [32] } }\n"
        "args.v = { shape = [256] }");
    const nlohmann::json result = tune({"--budget", "12", "--strategy", "random"});
    EXPECT_GT(failures(result), 0);
    EXPECT_EQ(result["best"]["races"], false);
}

TEST_F(VaryingOutput, AListThatOverflowsIsNotCalledARace) {
    write_kernel("int* kept, int* count",
                 "const int slot = atomicAdd(count, 1);\nif (slot < n / 2) kept[slot] = i;",
                 "kept = { shape = [\"n\"] }\ncount = { shape = [1], fill = 0 }", 1);
    EXPECT_THAT(refusal({"tune", "p.toml"}),
                AllOf(HasSubstr("room for all its records"), Not(HasSubstr("race"))));
}

TEST_F(VaryingOutput, AnOriginalThatRacesVisiblyIsRefusedWithItsBuffer) {
    write_kernel("float* out", "out[i % 61] = out[i % 61] / 2 + in[i];", "out = { shape = [61], fill = 0 }",
                 1);
    EXPECT_THAT(refusal({"tune", "p.toml"}),
                HasSubstr("Its threads race on 'out': some probably read elements"));
}

TEST_F(VaryingOutput, ThreadsThatTheKernelCannotTellApartAreNamedAsARace) {
    const auto write = [&](std::string_view statement) {
        write_derived(
            fmt::format("__global__ void k(float* out) {{ int i = blockIdx.x * 4 + threadIdx.x; {} }}",
                        statement),
            "launch = { grid = [64], block = [4, 8] }\nargs.out = { shape = [512], fill = \"i\" }");
    };
    write("out[i] += 1;");
    const nlohmann::json result = tune({"--budget", "6"});
    const auto names_it = AllOf(HasSubstr("threads race on 'out'"), HasSubstr("never reads threadIdx.y"));
    EXPECT_THAT(warnings(result), Contains(names_it));
    EXPECT_EQ(result["best"]["races"], true);
    const nlohmann::json& finding = result["explanation"]["findings"][0];
    EXPECT_EQ(finding["kind"], "race");
    EXPECT_EQ(finding["subject"], "out");
    EXPECT_THAT(warnings(json({"query", "p"})), Contains(names_it));
    EXPECT_THAT(run({"export", "p"}).out, HasSubstr("WARNING        the original's threads race on 'out'"));

    // Twins that write the same values only waste time.
    write("out[i] = out[i + 256];");
    EXPECT_EQ(tune({"--budget", "6"})["best"]["races"], false);
}

TEST_F(VaryingOutput, VariantsThatOnlyMoveThreadsShowARaceThatTheOriginalHides) {
    // Within a warp, the original's threads all read before any writes.
    write_derived("__global__ void k(int* v) { int i = blockIdx.x * 32 + threadIdx.x; v[i] += v[i ^ 1]; }",
                  "launch = { grid = [16], block = [32] }\nargs.v = { shape = [512], fill = \"i\" }");
    const nlohmann::json result = tune({"--budget", "40", "--strategy", "random"});
    EXPECT_THAT(warnings(result), Contains(HasSubstr("threads race on 'v'")));
    EXPECT_EQ(result["best"]["races"], true);
}

}  // namespace
}  // namespace warptune::testing
