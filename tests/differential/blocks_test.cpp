// Kernels give the original's output with their blocks merged, reordered or cut anew, their shared arrays
// padded and their tables moved, on grids other than the tuned one.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "tests/differential/configs.hpp"
#include "tests/differential/platform.hpp"
#include "tests/differential/staged_call.hpp"

namespace warptune::differential {
namespace {

constexpr std::size_t buffer_words = 1 << 15;

// Each is `k(const unsigned* in, unsigned* out, int n)`.
struct Sample {
    const char* source;
    Geometry tuned;
    std::vector<std::array<unsigned, 3>> other_grids;
    std::vector<Scope> winners;
    unsigned n_per_8_threads = 7;
    std::vector<std::size_t> in_shape{buffer_words};
};

Scope merged_blocks(const char* how, int count, Scope others = {}) {
    others.merge(Scope{{"blocks.how", how}, {"blocks.count", count}});
    return others;
}

// Its indices leave their rows at both ends, and some threads return after the barrier.
const Sample overrun_tiles{
    R"(
__constant__ unsigned curve[4][16];
__device__ unsigned rank() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
__device__ void mix(unsigned& into, unsigned with) { into = into * 31 + with; }
__global__ void k(const unsigned* in, unsigned* out, int n) {
    __shared__ unsigned tile[8][8], odd[2][4][10];
    const unsigned x = threadIdx.x, y = threadIdx.y, i = rank() * 64 + y * 8 + x;
    tile[y][x] = in[i];
    odd[0][0][y * 8 + x] = in[i + 1] + blockIdx.x * 5 + blockIdx.y * 300 + gridDim.x;
    mix(tile[y][x], curve[0][in[i] & 63]);
    __syncthreads();
    if (i >= n) return;
    out[i] = tile[x][y] + 3 * tile[7][int(x) - 9 * int(y % 7)] + odd[y / 6][y % 2][x] + odd[1][1][-int(x + y)] +
             curve[y & 3][x + 8];
})",
    {{8, 10, 1}, {8, 8, 1}},
    {{5, 19, 2}, {1, 1, 1}, {17, 3, 1}},
    {merged_blocks("interleaved", 4,
                   {{"blocks.order", "grouped"},
                    {"pad.tile", 1},
                    {"table.curve", "shared"},
                    {"launch.carveout", "most"}}),
     merged_blocks("in_turn", 2, {{"blocks.order", "swapped"}, {"pad.odd", 2}, {"table.curve", "cached"}}),
     {{"blocks.order", "reversed"}, {"pad.tile", 4}, {"pad.odd", 1}, {"launch.carveout", "half"}}}};

// A sum in dynamic shared memory and then by shuffles, which the last block to end finishes.
const Sample block_sums{
    R"(
template <int Width> __device__ unsigned warp_sum(unsigned v) {
    for (int by = Width / 2; by > 0; by /= 2) v += __shfl_down_sync(~0u, v, by);
    return v;
}
__global__ void k(const unsigned* in, unsigned* out, int n) {
    extern __shared__ unsigned part[];
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    part[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (int half = blockDim.x / 2; half >= 32; half /= 2) {
        if (t < half) part[t] += part[t + half];
        __syncthreads();
    }
    if (t >= 32) return;
    const unsigned sum = warp_sum<32>(part[t]);
    if (t > 0) return;
    out[2 + blockIdx.x] = sum;
    atomicAdd(&out[0], sum);
    __threadfence();
    if (atomicAdd(&out[1], 1) == gridDim.x - 1) out[2 + gridDim.x] = atomicAdd(&out[0], 0);
})",
    {{16, 1, 1}, {128, 1, 1}, 512},
    {{1, 1, 1}, {37, 1, 1}},
    {merged_blocks("interleaved", 8, {{"pad.part", 1}}),
     merged_blocks("in_turn", 16, {{"blocks.order", "reversed"}})}};

// Blocks of a quarter of a warp, which meet a different number of times.
const Sample slivers{
    R"(
__global__ void k(const unsigned* in, unsigned* out, int n) {
    static __shared__ unsigned ring[8], salt;
    extern __shared__ unsigned short low[];
    const int t = threadIdx.x, i = blockIdx.y * 8 + t;
    if (blockIdx.y * 8 >= n) return;
    unsigned v = in[i];
    for (int round = 0; round <= blockIdx.y % 3; round++) {
        ring[t] = low[t] = v;
        if (t == 3) salt = v + gridDim.y;
        __syncthreads();
        v = v * 7 + ring[(t + 1) % 8] + low[7 - t] + salt;
        __syncthreads();
    }
    out[i] = v;
})",
    {{1, 32, 1}, {8, 1, 1}, 16},
    {{1, 3, 1}, {1, 45, 1}},
    {merged_blocks("side_by_side", 8, {{"launch.bounds", "block"}}), merged_blocks("in_turn", 4)}};

// No tile holds a whole number of its blocks, and a thread that ran twice would add twice.
const Sample spaced_taps{
    R"(
__global__ void k(const unsigned* in, unsigned* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    out[i] += in[i] + 3 * in[i + 16] + 5 * in[i + 32] + 7 * in[i + 48] + threadIdx.x * gridDim.x;
})",
    {{11, 1, 1}, {96, 1, 1}},
    {{1, 1, 1}, {3, 1, 1}, {64, 1, 1}},
    {{{"items.spacing", 16}, {"items.count", 8}, {"args.restrict", true}},
     {{"items.spacing", 16}, {"items.count", 16}, {"block.x", 64}},
     {{"items.spacing", 32}, {"items.count", 2}, {"block.x", 128}},
     {{"items.spacing", 16}, {"items.count", 2}, {"block.x", 32}, {"load.in", "ldg"}},
     {{"items.spacing", 16}, {"items.count", 2}, {"block.x", 256}}}};

// Here a thread's 16 items lie in one of its blocks.
const Sample spaced_within_a_block{
    spaced_taps.source,
    {{5, 1, 1}, {256, 1, 1}},
    {{1, 1, 1}, {19, 1, 1}},
    {{{"items.spacing", 16}, {"items.count", 16}, {"block.x", 128}, {"args.restrict", true}}}};

const Sample spaced_in_one_pass{
    R"(
__global__ void k(const unsigned* in, unsigned* out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] += in[i] + 3 * in[i + 16] + 5 * in[i + 32];
})",
    {{3, 1, 1}, {128, 1, 1}},
    {{1, 1, 1}, {13, 1, 1}},
    {{{"grid.blocks", "one_pass"}, {"items.spacing", 16}, {"items.count", 4}, {"args.restrict", true}}},
    27};

// The compiler makes a shared variable of each field.
const Sample split_struct{
    R"(
__global__ void k(const unsigned* in, unsigned* out, int n) {
    __shared__ struct { unsigned first, last; } ends;
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) ends.first = in[i];
    if (threadIdx.x == blockDim.x - 1) ends.last = in[i];
    __syncthreads();
    if (i < n) out[i] = in[i] + 3 * ends.first + 5 * ends.last;
})",
    {{17, 1, 1}, {64, 1, 1}},
    {{2, 1, 1}},
    {merged_blocks("interleaved", 4), merged_blocks("in_turn", 2)}};

// On the other grids the image has another width than the one that the squares were cut for, and a read
// strays into the next pixel's row.
const Sample table_for_each_pixel{
    R"(
__global__ void k(const unsigned* in, unsigned* out, int n) {
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned pixel = (y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    if (pixel < n) out[pixel] = in[pixel * 8 + pixel * pixel % 13];
})",
    {{8, 8, 1}, {8, 8, 1}},
    {{3, 5, 1}, {15, 4, 1}},
    {{{"layout.in", "squares"}}, {{"layout.in", "squares"}, {"load.in", "texture"}}},
    7,
    {buffer_words / 8, 8}};

std::string as_argument(const auto& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

class Blocks : public DifferentialTest {
protected:
    // Unless it is asked for more, the test driver makes one export.
    void expect_same_output(const Sample& tested, bool exports_first = false) {
        const bool has_table = std::string_view(tested.source).find("curve") != std::string_view::npos;
        RandomKernel kernel{.device_code = tested.source};
        if (has_table) kernel.variables = {{"curve", 64}};
        const std::filesystem::path folder = harness->folder("blocks");
        std::ofstream(folder / "k.cu") << tested.source;
        std::ofstream(folder / "k.toml") << fmt::format(
            "source = 'k.cu'\nkernel = 'k'\nlaunch = {{ grid = {0}, block = {1}, shared_bytes = {2} }}\n"
            "args = {{ in = {{ shape = {5}, fill = 'i' }}, out = {{ shape = [{3}] }}, n = 1000 }}\n{4}",
            tested.tuned.grid, tested.tuned.block, tested.tuned.shared_bytes, buffer_words,
            has_table ? "symbols = { curve = { fill = 1 } }" : "", tested.in_shape);
        const Generator generator(load_problem(folder / "k.toml"), harness->gpu().info().target,
                                  harness->compiler());
        const Space& space = generator.space();
        const PristineKernel original(*harness, kernel);
        for (std::size_t k = 0; k < tested.winners.size(); k++) {
            Scope values = tested.winners[k];
            if (generator.target().arch < 70) values.erase("launch.carveout");
            for (const auto& [name, value] : tested.winners[k])
                if (name.starts_with("pad.") && std::ranges::count(space.knobs(), name, &Knob::name) == 0 &&
                    fmt::format("{}", generator.notes()).find("syntax tree") != std::string::npos)
                    GTEST_SKIP() << "it needs libclang";
            values.merge(space.values(Config(space.knobs().size(), 0)));
            ASSERT_EQ(values.size(), space.knobs().size())
                << fmt::format("{}", fmt::join(generator.notes(), "\n"));
            const Config config = space.find(values).value();
            SCOPED_TRACE(changed_knobs(space, config));
            const ForcedWinner winner =
                force_winner(*harness, generator, config, harness->folder(std::to_string(winners_++)));
            ASSERT_EQ(winner.why_not, "");
            EXPECT_EQ(winner.plan().routes[0].steps[0].carveout_percent.has_value(),
                      values.contains("launch.carveout") && values.at("launch.carveout") != Value("default"));
            compare(tested, kernel, original, winner.plan(), *load_from_library(winner));
            if (platform().on_gpu() || std::getenv("WARPTUNE_DIFFERENTIAL_EXPORTS") ||
                (exports_first && k == 0))
                compare(tested, kernel, original, winner.plan(), *build_export(*harness, winner));
        }
    }

private:
    void compare(const Sample& tested, const RandomKernel& kernel, const PristineKernel& original,
                 const Plan& plan, Runner& runner) {
        std::vector<std::array<unsigned, 3>> grids = tested.other_grids;
        grids.push_back(tested.tuned.grid);
        for (const std::array<unsigned, 3>& grid : grids) {
            const auto threads = grid[0] * grid[1] * grid[2] * tested.tuned.block[0] * tested.tuned.block[1];
            const std::string zeros(buffer_words * sizeof(unsigned), '\0');
            const DeviceMemory in = upload(random_bytes(dice_, zeros.size())), wanted = upload(zeros),
                               got = upload(zeros);
            cuda().synchronize_context();
            Invocation call{.geometry = {grid, tested.tuned.block, tested.tuned.shared_bytes},
                            .arguments = {as_argument(in.get()), as_argument(wanted.get()),
                                          as_argument(threads * tested.n_per_8_threads / 8)},
                            .lengths = {{"in", buffer_words}, {"out", buffer_words}},
                            .tells_lengths = true};
            for (const Variable& table : kernel.variables)
                call.symbols[table.name] = random_bytes(dice_, table.words * sizeof(unsigned));
            original.launch(call);
            call.arguments[1] = as_argument(got.get());
            EXPECT_EQ(convert_and_launch(runner, plan, call), "tuned");
            const std::string output = download(wanted.get(), zeros.size());
            EXPECT_TRUE(output != zeros && download(got.get(), zeros.size()) == output)
                << fmt::format("through the {}, on the grid {}", runner.name(), grid);
        }
    }

    Dice dice_{16};
    int winners_ = 0;  // each has a folder of its own, since an export stays loaded under its path
};

TEST_F(Blocks, TilesWithRowsThatAreOverrunAndATableThatChanges) {
    expect_same_output(overrun_tiles, true);
}

TEST_F(Blocks, ASumThatTheLastBlockFinishes) {
    expect_same_output(block_sums);
}

TEST_F(Blocks, BlocksSmallerThanAWarp) {
    expect_same_output(slivers);
}

TEST_F(Blocks, SpacedItemsRunEachThreadOnce) {
    expect_same_output(spaced_taps);
}

TEST_F(Blocks, SoDoSixteenWithinABlock) {
    expect_same_output(spaced_within_a_block);
}

TEST_F(Blocks, SoDoThoseOfAGridStrideLoopInOnePass) {
    expect_same_output(spaced_in_one_pass);
}

TEST_F(Blocks, ATableInSquaresServesOtherGrids) {
    expect_same_output(table_for_each_pixel);
}

TEST_F(Blocks, EachHasItsOwnOfAStructThatTheCompilerSplits) {
    expect_same_output(split_struct);
}

}  // namespace
}  // namespace warptune::differential
