// What a rewritten variant's code holds, which calls its route serves, and that it is right for them.
#include <random>

#include "core/checks.hpp"
#include "core/steps.hpp"
#include "tests/driver/harness.hpp"
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

constexpr std::string_view scale_source = R"(
__global__ void __launch_bounds__(96) k(float* in, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;  // the last block is partial
    out[i] = 2 * in[i];
})";

Scope callers_scope(const Derived& derived, const Scope& changes) {
    Scope scope = changes;
    scope.merge(launcher_scope(derived.generator.call(), {}));
    return scope;
}

// Each thread of the launch adds a number made of its built-ins to a place of its own.
TEST(Routes, EveryMappingRunsEachThreadOfAnotherGridOnce) {
    const Derived derived(R"(
__global__ void k(unsigned* out, int n) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= n) return;
    n *= 1000;
    out[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x] +=
        n + 100 * gridDim.z + threadIdx.x + 12 * threadIdx.y + 36 * threadIdx.z;
})",
                          R"toml(
launch = { grid = [9, 7, 5], block = [12, 3, 2] }
args = { out = { shape = [22680], fill = 0 }, n = 100 })toml");
    open_device();
    std::mt19937_64 random(1);
    const Space space = derived.generator.space().where(Expression::parse("args.constants == 'none'"));
    for (int sample = 0; sample < 40; sample++) {
        const Config config = space.sample(random).value();
        SCOPED_TRACE(space.describe(config));
        const Variant variant = derived.generator.variant(config);
        const auto draw = [&](int most) { return static_cast<int>(1 + random() % most); };
        const int columns = 12 * draw(14), rows = 3 * draw(5), slices = 2 * draw(3);
        int n = draw(columns);
        const Scope scope = callers_scope(
            derived,
            {{"gridDim.x", columns / 12}, {"gridDim.y", rows / 3}, {"gridDim.z", slices / 2}, {"n", n}});
        ASSERT_TRUE(serves(variant.route, derived.generator.call(), scope));
        const Step& step = first_launch(variant.route);

        std::vector<unsigned> want(columns * rows * slices);
        const Buffer<unsigned> out(want);
        for (int at = 0; at < std::ssize(want); at++)
            if (at % columns < n)
                want[at] = 1000 * n + 50 * slices + at % 12 + 12 * (at / columns % 3) +
                           36 * (at / columns / rows % 2);
        CUdeviceptr address = out.address();
        std::array<unsigned, 3> computed{};
        std::vector<void*> arguments{&address, &n};
        for (std::size_t k = 2; k < step.bindings.size(); k++)
            arguments.push_back(&(computed.at(k - 2) = step.bindings[k].value.evaluate_int(scope)));
        const Binary binary = Derived::compile(variant);
        CUmodule module = nullptr;
        CUfunction kernel = nullptr;
        must(cuModuleLoadData(&module, binary.ptx.c_str()));
        must(cuModuleGetFunction(&kernel, module, binary.symbols[0].c_str()));
        const auto [grid, block, shared_bytes] = evaluate(step.launch, scope);
        must(cuLaunchKernel(kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2], 0, nullptr,
                            arguments.data(), nullptr));
        EXPECT_EQ(out.read(), want);
        must(cuModuleUnload(module));
    }
}

TEST(Routes, ARouteRefusesTheCallsThatItsCodeIsNotRightFor) {
    const Derived derived(scale_source);
    const auto serves = [&](const Scope& config, const Scope& call) {
        return warptune::serves(derived.variant(config).route, derived.generator.call(),
                                callers_scope(derived, call));
    };
    EXPECT_TRUE(serves({{"items.count", 2}}, {{"gridDim.x", 44'000'000}, {"n", 7}, {"in.length", 7}}));
    EXPECT_FALSE(serves({{"items.count", 2}}, {{"gridDim.x", 45'000'000}}));  // over 2^32 threads
    EXPECT_FALSE(serves({{"items.count", 2}}, {{"blockDim.x", 64}}));
    EXPECT_TRUE(serves({{"load.in", "cs"}}, {{"blockDim.x", 64}}));
    EXPECT_TRUE(serves({{"args.constants", "integers"}}, {{"gridDim.x", 9}}));
    EXPECT_FALSE(serves({{"args.constants", "integers"}}, {{"n", 379}}));
    for (const Scope& config :
         {Scope{{"load.in", "shared"}}, {{"layout.in", "transposed"}}, {{"load.in", "texture"}}}) {
        EXPECT_TRUE(serves(config, {}));
        EXPECT_FALSE(serves(config, {{"in.length", 1 << 29}}));
        EXPECT_TRUE(has_check(derived.variant(config).route.checks, Check::Kind::apart, "out"));
        EXPECT_FALSE(derived.variant(config).lengths_known);
    }
    EXPECT_TRUE(
        has_check(derived.variant({{"args.restrict", true}}).route.checks, Check::Kind::apart, "out"));
    EXPECT_TRUE(derived.variant({{"args.constants", "integers"}}).fixes_scalars);
    EXPECT_TRUE(std::ranges::any_of(
        derived.variant({{"args.aligned", true}}).route.checks,
        [](const Check& check) { return check.buffer == "out" && check.align_bytes == 16; }));
}

TEST(Routes, OtherValuesOfAUsersParamsServeOnlyTheProblemsCall) {
    const Derived derived(scale_source, R"toml(
params = { BLOCK = [96, 32] }
launch = { grid = ["384 // BLOCK"], block = ["BLOCK"] }
args = { in = { shape = [512], fill = 1 }, out = { shape = [512] }, n = 380 })toml");
    EXPECT_THAT(derived.notes(), ::testing::HasSubstr("block shape: [params] set it"));
    const Route route = derived.variant({{"BLOCK", 32}, {"items.count", 4}}).route;
    EXPECT_EQ(evaluate(first_launch(route).launch, callers_scope(derived, {})),
              (Geometry{{3, 1, 1}, {32, 1, 1}}));
    EXPECT_TRUE(serves(route, derived.generator.call(), callers_scope(derived, {})));
    EXPECT_FALSE(serves(route, derived.generator.call(), callers_scope(derived, {{"gridDim.x", 5}})));
}

TEST(Routes, TheSearchStartsFromTheOriginalAndFromValidGuesses) {
    const Derived derived(scale_source);
    const Generator& generator = derived.generator;
    const std::vector<Config> points = generator.starting_points();
    EXPECT_EQ(generator.variant(points[0]).source.unit.fingerprint(),
              generator.original().source.unit.fingerprint());
    EXPECT_EQ(generator.variant(points[0]).needs, Needs::launch);
    int relaid = 0;
    for (const Config& point : points) {
        EXPECT_TRUE(generator.space().contains(point));
        const bool is_relaid = generator.is_relaid().evaluate(generator.space().values(point)).truthy();
        EXPECT_EQ(generator.variant(point).layouts.size(), is_relaid);
        relaid += is_relaid;
    }
    EXPECT_GT(relaid, 0);
    EXPECT_GT(std::ssize(points) - relaid, 4);
}

TEST(Routes, TheFindingsChooseWhichGuessComesFirst) {
    Offer offer;
    offer.propose({Bottleneck::division}, {{"a", 1}});
    offer.propose({Bottleneck::atomics, Bottleneck::small_grid}, {{"b", 1}});
    EXPECT_TRUE(likely_winners(offer, {Bottleneck::division}).front().values.contains("a"));
    const std::vector<Guess> guesses = likely_winners(offer, {Bottleneck::small_grid, Bottleneck::division});
    EXPECT_TRUE(guesses.at(0).values.contains("b"));
    EXPECT_TRUE(guesses.at(1).values.contains("b") && guesses.at(1).extras.contains("a"));
}

TEST(Routes, ItemsOfAWholeTileHaveNoBranchBetweenThem) {
    const Derived derived(scale_source);
    const Variant variant = derived.variant({{"block.x", 128}, {"items.count", 4}, {"args.restrict", true}});
    const std::string ptx = Derived::compile(variant).ptx;
    int most = 0, run = 0;
    for (std::size_t at = 0; at < ptx.size(); at++) {
        if (ptx.compare(at, 3, "bra") == 0 || ptx.compare(at, 4, "ret;") == 0) run = 0;
        if (ptx.compare(at, 12, "ld.global.nc") == 0) most = std::max(most, ++run);
    }
    EXPECT_EQ(most, 4);
    EXPECT_THAT(ptx,
                ::testing::Not(::testing::HasSubstr(".maxntid")));  // the user's 96 would forbid the launch
    EXPECT_THAT(Derived::text(variant),
                ::testing::HasSubstr(std::string(scale_source.substr(scale_source.find('{')))));
}

TEST(Routes, SquaresNeedAThreadForEachRowAndSidesThatTheyDivide) {
    const auto has_squares = [](int rows, int width) {
        const Derived derived(scale_source, fmt::format("launch = {{ grid = [1, 2], block = [{}, 8] }}\n"
                                                        "args = {{ in = {{ shape = [{}, 5], fill = 1 }}, "
                                                        "out = {{ shape = [512] }}, n = 8 }}",
                                                        width, rows));
        const std::vector<Knob>& knobs = derived.generator.space().knobs();
        const auto layout = std::ranges::find(knobs, "layout.in", &Knob::name);
        return layout != knobs.end() && std::ranges::count(layout->values, Value("squares")) > 0;
    };
    EXPECT_TRUE(has_squares(8 * 12, 8));
    EXPECT_FALSE(has_squares(8 * 14, 8));
    EXPECT_FALSE(has_squares(6 * 12, 6));
    EXPECT_FALSE(has_squares(8 * 20, 8));
}

TEST(Routes, ItemsAsFarApartAsTheTapsShareTheirLoads) {
    const Derived derived(R"(__global__ void k(float* in, float* out, int n) {
    const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int tap = 0; tap < 16; tap++) sum += in[(i + 16 * tap) % (1 << 20)];
    out[i] = sum + n;
})");
    // The assembler merges the loads, so only the machine code shows it.
    const auto code_bytes = [&](int spacing) {
        const Variant variant = derived.variant(
            {{"block.x", 256}, {"items.count", 8}, {"items.spacing", spacing}, {"args.restrict", true}});
        return Derived::compiler()
            .compile(KernelProgram({{"tuned", variant.source}}).request({}, 90))
            .cubin.size();
    };
    EXPECT_LT(code_bytes(16), code_bytes(0) * 3 / 4);
    EXPECT_FALSE(Derived(scale_source).has("items.spacing"));

    const Space& space = derived.generator.space();
    const auto has_16_items = [&](Scope values) {
        values["items.count"] = 16;
        values.merge(space.values(Config(space.knobs().size(), 0)));
        return space.contains(space.find(values).value());
    };
    EXPECT_TRUE(has_16_items({{"items.spacing", 16}, {"args.constants", "integers"}}));
    EXPECT_FALSE(has_16_items({{"items.spacing", 16}}));
    EXPECT_FALSE(has_16_items({{"items.adjacent", true}, {"args.constants", "integers"}}));
}

TEST(Routes, ATemplatesBuiltInsAreNotLoadedFromMemory) {
    const Derived derived(fmt::format("template <int N>{}", scale_source),
                          fmt::format("kernel = \"k<1>\"{}", plain_call));
    EXPECT_THAT(Derived::compile(derived.variant({{"block.x", 128}})).ptx,
                ::testing::Not(::testing::HasSubstr("ld.global.u32")));
}

TEST(Routes, AlignedNeighboursMoveInWideAccesses) {
    const Derived derived(scale_source);
    const Variant variant = derived.variant({{"items.count", 4},
                                             {"items.adjacent", true},
                                             {"args.restrict", true},
                                             {"args.aligned", true},
                                             {"block.x", 128}});
    EXPECT_THAT(Derived::compile(variant).ptx, ::testing::ContainsRegex("ld.global(.nc)?.v4"));
}

}  // namespace
}  // namespace warptune::testing
