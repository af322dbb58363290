// Other grids, atomics, multipliers and floats, each forced, on calls that differ from the tuned one.
#include <fmt/format.h>

#include <climits>
#include <fstream>

#include "tests/differential/configs.hpp"
#include "tests/differential/staged_call.hpp"

namespace warptune::differential {
namespace {

constexpr std::size_t most_turns = 3000;
constexpr std::size_t out_words = 6 * most_turns;

// The problem says that there are few bins. Later calls have more.
constexpr const char* forced_problem = R"toml(
source = "k.cu"
kernel = "k"
float_math = true
launch = { grid = [2], block = [64] }
[args]
in = { shape = [3000], fill = 1 }
out = { shape = [18000], fill = 0 }
bins = { shape = [16], fill = 0 }
least = { shape = [16], fill = 0 }
n = 700
d = 7)toml";

struct ForcedCall {
    Geometry geometry;
    int n = 0;
    int d = 0;
    const char* route = "tuned";
};

class ForcedKnobs : public DifferentialTest {
protected:
    // Every buffer must end as the original leaves it. The first winner may be exported too.
    void check(const std::string& body, const std::vector<Scope>& winners,
               const std::vector<ForcedCall>& calls, bool exports = true) {
        RandomKernel kernel;
        kernel.device_code =
            "__global__ void k(const int* in, int* out, int* bins, int* least, int n, int d) {" + body + "}";
        const std::filesystem::path folder = harness->folder("forced");
        std::ofstream(folder / "k.cu") << kernel.device_code;
        std::ofstream(folder / "k.toml") << forced_problem;
        const Generator generator(load_problem(folder / "k.toml"), harness->gpu().info().target,
                                  harness->compiler());
        for (const std::string& note : generator.notes())
            if (note.find("need the kernel's syntax tree") != std::string::npos) GTEST_SKIP() << note;
        const PristineKernel pristine(*harness, kernel);
        const Space& space = generator.space();
        for (std::size_t k = 0; k < winners.size(); k++) {
            Scope values = winners[k];
            values.merge(space.values(Config(space.knobs().size(), 0)));
            ASSERT_EQ(values.size(), space.knobs().size()) << "a knob of winner " << k << " is not offered";
            const Config config = space.find(values).value();
            SCOPED_TRACE(changed_knobs(space, config));
            const ForcedWinner winner =
                force_winner(*harness, generator, config, harness->folder(std::to_string(k)));
            ASSERT_EQ(winner.why_not, "");
            compare(pristine, *load_from_library(winner), calls);
            if (k == 0 && exports) compare(pristine, *build_export(*harness, winner), calls);
        }
    }

private:
    static std::string bytes_of(const auto& value) {
        return {reinterpret_cast<const char*>(&value), sizeof value};
    }

    // Runs of equal numbers, of any size, with the extremes among them.
    static std::string input() {
        Dice dice(5);
        std::string bytes;
        for (const int extreme : {INT_MIN, INT_MAX, -1, 0, INT_MIN + 1}) bytes += bytes_of(extreme);
        while (bytes.size() < most_turns * sizeof(int)) {
            const std::string word = random_bytes(dice, sizeof(int));
            for (int repeats = dice.one_of({1, 1, 2, 5, 40}); repeats > 0; repeats--) bytes += word;
        }
        return bytes.substr(0, most_turns * sizeof(int));
    }

    static std::string outcome(const ForcedCall& call, const std::function<void(const Invocation&)>& launch) {
        Invocation invocation{.geometry = call.geometry, .tells_lengths = true};
        const std::array<std::pair<const char*, std::size_t>, 4> words{
            {{"in", most_turns}, {"out", out_words}, {"bins", 64}, {"least", 64}}};
        std::vector<DeviceMemory> memory;
        for (const auto& [name, count] : words) {
            memory.push_back(upload(memory.empty() ? input() : std::string(count * sizeof(int), '\0')));
            invocation.arguments.push_back(bytes_of(memory.back().get()));
            invocation.lengths[name] = static_cast<std::int64_t>(count);
        }
        invocation.arguments.insert(invocation.arguments.end(), {bytes_of(call.n), bytes_of(call.d)});
        cuda().synchronize_context();
        launch(invocation);
        std::string all;
        for (std::size_t k = 1; k < words.size(); k++)
            all += download(memory[k].get(), words[k].second * sizeof(int));
        return all;
    }

    static void compare(const PristineKernel& pristine, Runner& runner,
                        const std::vector<ForcedCall>& calls) {
        for (const ForcedCall& call : calls) {
            SCOPED_TRACE(fmt::format("n = {}, d = {}, through the {}", call.n, call.d, runner.name()));
            const std::string wanted = outcome(call, [&](const Invocation& one) { pristine.launch(one); });
            const std::string got =
                outcome(call, [&](const Invocation& one) { EXPECT_EQ(runner.launch(one), call.route); });
            EXPECT_TRUE(got == wanted)
                << "from word " << (std::ranges::mismatch(got, wanted).in1 - got.begin()) / 4;
        }
    }
};

Geometry blocks_of_64(unsigned count) {
    return {.grid = {count, 1, 1}, .block = {64, 1, 1}};
}

TEST_F(ForcedKnobs, GridsAndAtomicsGiveTheOriginalsOutput) {
    check(R"(
    int i = blockIdx.x * blockDim.x + threadIdx.x + 3, j, sum = 0;
    const int stride = blockDim.x * gridDim.x;
    while (i < n) {
        for (j = 0; j < 3; j++) out[3 * i + j] += in[i] ^ j;
        const unsigned bin = static_cast<unsigned>(in[i]) % (d + 1);
        if (in[i] & 6) atomicSub(&bins[bin], in[i]);
        if (i % 5 != 0) atomicMin(least + bin, in[i]);
        sum += in[i] >> 20;
        i += stride;
    }
    atomicAdd(bins + 2, sum);)",
          {{{"grid.blocks", "one_pass"},
            {"atomics.bins", "shared_by_lane"},
            {"atomics.least", "shared"},
            {"block.x", 128},
            {"items.count", 2},
            {"divide.multiply", true}},
           {{"atomics.bins", "warp"}, {"atomics.least", "warp"}},
           {{"grid.blocks", "one_pass"}, {"atomics.bins", "shared"}}},
          {{blocks_of_64(2), 700, 7},
           {blocks_of_64(1), 3000, 63},
           {blocks_of_64(9), 68, 0},
           {blocks_of_64(3), 0, 5}});
}

// Where 2 * d does not divide n, two turns would have one element.
TEST_F(ForcedKnobs, GridsServeIndicesOfQuotientsAndRemainders) {
    check(R"(
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        int rest = i;
        const int half = rest & 1;
        rest >>= 1;
        const int y = rest / d, x = rest - y * d, rows = n / 2 / d;
        for (int j = 0; j < 3; j++) out[((d - 1 - x) * 6 + 2 * j + half) * rows + y] += in[i] ^ j;
        if (in[i] & 1) bins[in[i] >> 8 & 15] = 1;
    })",
          {{{"grid.blocks", "one_pass"}}},
          {{blocks_of_64(2), 700, 7},
           {blocks_of_64(1), 3000, 1},
           {blocks_of_64(3), 600, 300},
           {{.grid = {1, 1, 1}, .block = {1, 1, 1}}, 100, 7, "original"}});
}

TEST_F(ForcedKnobs, GridsServeABoundThatIsInMemory) {
    check(R"(
    const int count = static_cast<unsigned>(in[d]) % n;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i <= count; i += gridDim.x * blockDim.x) out[i] += in[i];)",
          {{{"grid.blocks", "1_wave"}}}, {{blocks_of_64(2), 700, 1}, {blocks_of_64(1), 3000, 2}}, false);
}

// Each thread marks the slots that it was given, so they must neither overlap nor leave a gap.
TEST_F(ForcedKnobs, AWarpsAtomicHandsOutEachSlotOnce) {
    check(R"(
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || in[i] % d == 0) return;
    const int list = in[i] >> 8 & 1, size = 1 + (i & 1);
    const int slot = atomicAdd(&bins[list], size);
    out[2 * slot + list] += 1;
    if (size == 2) out[2 * slot + 2 + list] += 1;)",
          {{{"atomics.bins", "warp"}}}, {{blocks_of_64(11), 700, 3}, {blocks_of_64(40), 2500, 1000}});
}

// The doubles here have few digits, so floats hold them too.
TEST_F(ForcedKnobs, MultipliersAndFloatsGiveTheOriginalsOutput) {
    std::vector<ForcedCall> calls{{blocks_of_64(2), 128, -7, "original"}};
    for (const int divisor : {1, 2, 3, 7, 641, 65536, 65537, 1 << 30, INT_MAX - 1, INT_MAX})
        calls.push_back({blocks_of_64(2), 128, divisor});
    check(R"(
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const int v = i < 64 ? in[i] : 2147483647 / d * d - i % 2;
    const float level = __int_as_float(0x3f800000 | (v & 0x7ff000));
    if (i < 64) bins[i] = __float_as_int(level * 0.75 + 0.25);
    int quotient = v;
    quotient /= d;
    out[6 * i] = quotient;
    out[6 * i + 1] = v % d;
    out[6 * i + 2] = static_cast<unsigned>(v) / d;
    out[6 * i + 3] = static_cast<unsigned>(v) % (d + 1u);
    out[6 * i + 4] = static_cast<long long>(v) * (i % 3) / d;
    out[6 * i + 5] = static_cast<size_t>(v) % d;)",
          {{{"divide.multiply", true}, {"math.float", true}}}, calls);
}

}  // namespace
}  // namespace warptune::differential
