// Row lengths for buffers that have no shape.
#include "tuner/explain/row_lengths.hpp"

#include "tests/explain/explain_test.hpp"

namespace warptune::testing {
namespace {

using Lengths = std::map<std::string, std::int64_t>;

Lengths lengths_of(const Problem& problem) {
    OriginalBench bench(problem);
    return row_lengths(bench.generator, bench);
}

// The table's length has many divisors near 256: 240, 252, 270 and more.
Lengths lookup_lengths(std::string_view levels) {
    const Scratch scratch;
    return lengths_of(written_problem(scratch, R"(
__global__ void k(unsigned* level, unsigned* table, unsigned* image) {
    int pixel = blockIdx.x * blockDim.x + threadIdx.x;
    image[pixel] = table[pixel * 256 + level[pixel]];
})",
                                      "grid = [45], block = [224]",
                                      fmt::format("level = {{ shape = [10080], fill = \"{}\" }}\n"
                                                  "table = {{ shape = [2580480], fill = 1 }}\n"
                                                  "image = {{ shape = [10080] }}",
                                                  levels)));
}

TEST(RowLengths, ALookupHasARowAPixelWhateverItsLevels) {
    EXPECT_EQ(lookup_lengths("127.5 + 127 * sin(i / 400)"), (Lengths{{"table", 256}}));
    EXPECT_EQ(lookup_lengths("uniform(0, 255)"), (Lengths{{"table", 256}}));
}

TEST(RowLengths, AnIndexListHasRowsAndWhatItPointsAtHasNone) {
    const Scratch scratch;
    EXPECT_EQ(lengths_of(written_problem(scratch, R"(
__global__ void k(float* totals, float* values, int* index) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = 0; k < 64; k++) totals[row] += values[index[row * 64 + k]];
})",
                                         "grid = [2], block = [128]", R"toml(
totals = { shape = [256], fill = 0 }
values = { shape = [65536], fill = 1 }
index = { shape = [16384], fill = "uniform(0, 65535)" })toml")),
              (Lengths{{"index", 64}}));
}

TEST(RowLengths, NoneWhereTransposingWouldNotHelpOrCannotBeDone) {
    const Scratch scratch;
    EXPECT_EQ(lengths_of(in_out_problem(scratch, "out[i] = in[i];", 256, 256)), Lengths{});
    EXPECT_EQ(lengths_of(in_out_problem(scratch, "out[i] = in[16 * i];", 256, 4099)), Lengths{}) << "a prime";
    EXPECT_EQ(lengths_of(in_out_problem(scratch, "in[16 * i]++;", 256, 4096)), Lengths{}) << "it is written";
}

}  // namespace
}  // namespace warptune::testing
