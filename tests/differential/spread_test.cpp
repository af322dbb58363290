// Teams of each shape give the original's output bit for bit, on the kernels of loops.cu at awkward sizes.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>

#include "tests/differential/configs.hpp"
#include "tests/differential/platform.hpp"
#include "tests/differential/runner.hpp"

namespace warptune::differential {
namespace {

constexpr const char* loops_problem = R"toml(
source = "{}"
kernel = "{}"
sizes = {{ rows = 70, columns = 300 }}
launch = {}
[args]
whole = {{ shape = ["rows * (columns + 1)"], fill = 1 }}
odd = {{ shape = ["rows * (columns + 1)"], fill = 1 }}
out = {{ shape = ["(rows + 16) * (columns + 16) * 2 + rows * rows"], fill = 1 }}
rows = "rows"
columns = "columns"
)toml";

Scope team_of(const char* loops, int threads, const char* along = "lanes", int blocks = 1,
              int block_size = 128) {
    return {{"spread.loops", loops},
            {"spread.threads", threads},
            {"spread.along", along},
            {"spread.blocks", blocks},
            {"spread.block_size", block_size}};
}

struct LoopKernel {
    std::string name;
    bool is_flat = false;
    std::vector<Scope> always;  // a GPU also runs the others

    std::string launch() const {
        return is_flat ? R"({ grid = ["(rows + 39) // 40"], block = [40] })"
                       : R"({ grid = ["(rows + 47) // 48", 2, 2], block = [6, 2] })";
    }
    Geometry geometry(unsigned rows) const {
        return is_flat ? Geometry{{(rows + 39) / 40, 1, 1}, {40, 1, 1}}
                       : Geometry{{(rows + 47) / 48, 2, 2}, {6, 2, 1}};
    }
};

const std::vector<LoopKernel> loop_kernels{
    {"in_memory", false, {team_of("outer", 4, "warps", 4), {{"spread.registers", true}}}},
    {"in_a_row", true, {team_of("outer", 8), team_of("outer", 16, "warps")}},
    {"choices", true, {team_of("outer", 64, "lanes", 2)}},
    {"tested", true, {team_of("outer", 32)}},
    {"nest", false, {team_of("outer", 32, "lanes", 2), team_of("inner", 4)}},
    {"within_a_warp", true, {team_of("outer", 16)}},
    {"converted", true, {team_of("outer", 4)}},
    {"resumed", true, {{{"spread.registers", true}}}},
};

const std::vector<Scope> other_teams{team_of("outer", 2),
                                     team_of("outer", 32, "lanes", 1, 256),
                                     team_of("outer", 256, "lanes", 1, 512),
                                     team_of("outer", 32, "lanes", 8),
                                     team_of("outer", 2, "warps", 1, 256),
                                     team_of("outer", 64, "warps", 1, 1024),
                                     team_of("outer", 8, "warps", 16, 256)};

std::optional<Config> config_with(const Space& space, Scope values) {
    for (const Knob& knob : space.knobs()) {
        // Unrolling less takes less time to compile.
        const bool is_short = knob.name.starts_with("unroll.") && !platform().on_gpu();
        values.try_emplace(knob.name, is_short ? Value(2) : knob.values.front());
    }
    for (const auto& [name, value] : team_of("none", 32))
        if (std::ranges::count(space.knobs(), name, &Knob::name) == 0 &&
            values.try_emplace(name, value).first->second == value)
            values.erase(name);
    return values.size() == space.knobs().size() ? space.find(values) : std::nullopt;
}

template <class T>
std::string raw_bytes(const T* first, std::size_t count = 1) {
    return {reinterpret_cast<const char*>(first), count * sizeof(T)};
}

// The bits of `out` after the call, with one NaN for all.
std::vector<std::uint32_t> loop_output(Runner& runner, const LoopKernel& kernel, int rows, int columns,
                                       std::string& route) {
    const std::int64_t in_length = std::int64_t{rows} * (columns + 1);
    const std::int64_t out_length = std::int64_t{rows + 16} * (columns + 16) * 2 + std::int64_t{rows} * rows;
    Dice dice(static_cast<std::uint64_t>(in_length));
    const auto filled = [&](std::int64_t length, int odd_percent) {
        std::vector<float> values(static_cast<std::size_t>(length));
        for (float& value : values) {
            value = static_cast<float>(static_cast<int>(dice.engine() % 9) - 4);
            if (odd_percent > 0)
                value = dice.one_of({0.0F, -0.0F, columns % 2 == 0 ? value : std::fabs(value)});
            if (dice.percent(odd_percent)) value = dice.one_of({NAN, NAN, INFINITY, -INFINITY});
        }
        return upload(raw_bytes(values.data(), values.size()));
    };
    const std::array buffers{filled(in_length, 0), filled(in_length, 2), filled(out_length, 0)};
    Invocation call{.geometry = kernel.geometry(static_cast<unsigned>(rows)),
                    .lengths = {{"whole", in_length}, {"odd", in_length}, {"out", out_length}},
                    .tells_lengths = true};
    for (const DeviceMemory& buffer : buffers) {
        const CUdeviceptr address = buffer.get();
        call.arguments.push_back(raw_bytes(&address));
    }
    call.arguments.insert(call.arguments.end(), {raw_bytes(&rows), raw_bytes(&columns)});
    cuda().synchronize_context();
    route = runner.launch(call);
    std::vector<std::uint32_t> bits(static_cast<std::size_t>(out_length));
    std::memcpy(bits.data(), download(buffers[2].get(), 4 * bits.size()).data(), 4 * bits.size());
    std::ranges::replace_if(
        bits, [](std::uint32_t one) { return std::isnan(std::bit_cast<float>(one)); }, ~0U);
    return bits;
}

class Spreading : public DifferentialTest {
protected:
    void compare(const LoopKernel& kernel, Runner& original, Runner& tuned, const std::string& changes) {
        for (const auto& size : {std::pair(1, 0), {41, 1}, {13, 33}, {50, 18}, {5, 253}, {9, 700}}) {
            const auto describe = [&] {
                return fmt::format("{} x {}, through the {}, with {}", size.first, size.second, tuned.name(),
                                   changes);
            };
            harness->check(describe, [&] {
                std::string route;
                const std::vector<std::uint32_t> wanted =
                    loop_output(original, kernel, size.first, size.second, route);
                const std::vector<std::uint32_t> got =
                    loop_output(tuned, kernel, size.first, size.second, route);
                if (route != "tuned") throw std::runtime_error(kernel.name + " took the route " + route);
                if (const auto [one, other] = std::ranges::mismatch(wanted, got); one != wanted.end())
                    throw std::runtime_error(fmt::format("{}: out[{}] is {}, and should be {}", kernel.name,
                                                         one - wanted.begin(), std::bit_cast<float>(*other),
                                                         std::bit_cast<float>(*one)));
            });
        }
    }

    void run_kernel(const LoopKernel& kernel) {
        const std::filesystem::path folder = harness->folder(kernel.name);
        std::ofstream(folder / "k.toml") << fmt::format(
            fmt::runtime(loops_problem), testing::project_file("tests/differential/loops.cu").string(),
            kernel.name, kernel.launch());
        const Generator generator(load_problem(folder / "k.toml"), harness->gpu().info().target,
                                  harness->compiler());
        const Space& space = generator.space();
        const std::string notes = fmt::format("{}", fmt::join(generator.notes(), "\n"));
        if (notes.find("libclang 17 or later") != std::string::npos) return;
        if (kernel.always.front().contains("spread.loops")) {
            ASSERT_THAT(notes, ::testing::Not(::testing::HasSubstr("spreading the loop at")));
        }

        std::vector<Config> configs;
        for (const Scope& values : kernel.always) {
            const std::optional<Config> config = config_with(space, values);
            ASSERT_TRUE(config) << kernel.name << " lacks a configuration\n" << notes;
            configs.push_back(*config);
        }
        if (platform().on_gpu() || std::getenv("WARPTUNE_DIFFERENTIAL_TEAMS"))
            for (const Scope& values : other_teams)
                if (const std::optional<Config> config = config_with(space, values))
                    configs.push_back(*config);

        const ForcedWinner original =
            force_winner(*harness, generator, Config(space.knobs().size(), 0), folder);
        const std::unique_ptr<Runner> reference = load_from_library(original);
        for (std::size_t k = 0; k < configs.size(); k++) {
            const std::string changes = changed_knobs(space, configs[k]);
            if (!generator.variant(configs[k]).route.scratch.empty() &&
                !has_memory_pools(harness->gpu().device()))
                continue;
            const ForcedWinner winner = force_winner(*harness, generator, configs[k],
                                                     harness->folder(fmt::format("{}/{}", kernel.name, k)));
            ASSERT_EQ(winner.why_not, "") << kernel.name << " with " << changes;
            harness->count("winners");
            compare(kernel, *reference, *load_from_library(winner), changes);
            if (k == 0 && (platform().on_gpu() || &kernel == loop_kernels.data()))
                compare(kernel, *reference, *build_export(*harness, winner), changes);
        }
    }
};

TEST_F(Spreading, EveryTeamGivesTheOriginalsOutput) {
    harness->for_each(
        loop_kernels.size(), [](std::size_t k) { return loop_kernels[k].name; },
        [&](std::size_t k) { run_kernel(loop_kernels[k]); });
    if (harness->counted("winners") == 0 && !HasFailure()) GTEST_SKIP() << "libclang is not installed";
}

}  // namespace
}  // namespace warptune::differential
