#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "db/json.hpp"
#include "tests/db/samples.hpp"

namespace warptune::testing {
namespace {

TEST(Scalars, IntegersKeepTheirRange) {
    EXPECT_EQ(encode(Scalar::i8, -128), 0x80U);
    EXPECT_EQ(encode(Scalar::u16, 65535.0), 0xFFFFU);
    EXPECT_EQ(encode(Scalar::u64, 0x1p63), 1ULL << 63);
    const std::vector<std::pair<Scalar, Value>> refused{
        {Scalar::i8, 128},    {Scalar::u32, -1},     {Scalar::i32, 1.5},
        {Scalar::boolean, 2}, {Scalar::i64, 0x1p63}, {Scalar::i32, NAN},
        {Scalar::f32, "ldg"}, {Scalar::f16, 65520},  {Scalar::f32, 1e39}};
    for (const auto& [scalar, value] : refused)
        EXPECT_THROW(encode(scalar, value), InputError) << value.repr();
    const std::uint64_t ones = ~0ULL;
    EXPECT_EQ(decode(Scalar::i16, &ones), Value(-1));
    EXPECT_EQ(decode(Scalar::u16, &ones), Value(65535));
    EXPECT_GT(decode(Scalar::u64, &ones).as_float(), 1e19);
}

TEST(Scalars, FloatsRoundAsTheHardwareDoes) {
    std::mt19937_64 random(1);
    for (int i = 0; i < 10000; i++) {
        const double value =
            std::ldexp(static_cast<double>(random() >> 37) - 6e7, static_cast<int>(random() % 270) - 180);
        ASSERT_EQ(encode(Scalar::f32, value), std::bit_cast<std::uint32_t>(static_cast<float>(value)))
            << value;
    }
    EXPECT_EQ(encode(Scalar::f16, 1.0), 0x3C00U);
    EXPECT_EQ(encode(Scalar::f16, 65519), 0x7BFFU);
    EXPECT_EQ(encode(Scalar::bf16, -2), 0xC000U);
    for (const Scalar scalar : {Scalar::f16, Scalar::bf16})
        for (std::uint64_t bits = 0; bits < 65536; bits++)
            if (const Value value = decode(scalar, &bits); !std::isnan(value.as_float())) {
                ASSERT_EQ(encode(scalar, value), bits);
            }
}

TEST(Arguments, ScopeHasWhatALauncherWouldSee) {
    Call call = sample_winner(sample_run().subject.sizes).plan.call;
    call.settings.push_back({"view.gain", 3, 0, Scalar::f32, expr("0.1")});
    call.buffers.push_back({.name = "volume",
                            .place = Buffer::Place::pitched,
                            .element = scalar_type(Scalar::f32),
                            .shape = {expr("5"), expr("rows"), expr("cols")}});
    const Scope scope = launcher_scope(call, {{"cols", 130}, {"rows", 7}});
    const auto holds = [&](std::string_view text) {
        return !refusal_by_numbers(condition(text), call, {}, scope);
    };
    EXPECT_TRUE(holds("gridDim.x == 5 and blockDim.y == 16 and image.length == 910"));
    EXPECT_TRUE(holds("[volume.xsize, volume.ysize, volume.pitch] == [520, 7, 1024]"));
    EXPECT_TRUE(holds("view.gain != 0.1 and launch.shared_bytes == 0"));
    EXPECT_FALSE(holds("volume.length > 0"));
    EXPECT_FALSE(holds("cols // (rows - 7) > 0"));
    EXPECT_THROW(launcher_scope(call, {{"cols", 0}, {"rows", 7}}), InputError);
    EXPECT_THROW(launcher_scope(call, {{"cols", 3e9}, {"rows", 7}}), InputError);
}

TEST(Json, PlansComeBackWhole) {
    Plan plan = sample_winner(sample_run().subject.sizes).plan;
    plan.call.tolerance = 0.5;
    plan.call.data_seed = ~0ULL;
    plan.call.buffers[0].file = "/caf\xE9.npy";
    plan.routes[0].steps[0].bindings[0] = {.kind = Binding::Kind::texture, .texture = {"image", 16, 2, 20}};
    const Plan back = parse_json_plan(json_text(plan));
    EXPECT_EQ(json_text(back), json_text(plan));
    EXPECT_EQ(back.cubin, plan.cubin);
    EXPECT_EQ(back.call.buffers[0].file, plan.call.buffers[0].file);
    EXPECT_EQ(back.call.data_seed, ~0ULL);
    EXPECT_EQ(back.routes[0].steps[0].bindings[0].texture.shift, 20);
}

TEST(Json, ValuesKeepTheirKind) {
    const Scope scope{{"a", 1},        {"b", 1.0}, {"c", true}, {"d", "1"}, {"e", Value::List{1, "x"}},
                      {"f", -HUGE_VAL}};
    for (const auto& [name, value] : parse_json_scope(json_text(scope)))
        EXPECT_EQ(value.repr(), scope.at(name).repr());
}

TEST(Json, ToleratesMissingKeysAndBadTextButNotNonsense) {
    EXPECT_EQ(parse_json_plan(R"({"arch": 53, "later": 1})").needs, Needs::generated_kernel);
    const nlohmann::json log = Measurement{.detail = "\xC3\xA9 \xED\xA0\x80 \xF0"};
    EXPECT_THAT(log.dump(), ::testing::HasSubstr("\xC3\xA9 \xEF\xBF\xBD"));
    for (const std::string& text :
         std::vector<std::string>{"", "3", R"({"arch": "x"})", R"({"needs": "x"})", std::string(100000, '[')})
        EXPECT_THROW(parse_json_plan(text), InputError);
}

TEST(Hash, IsXxh3) {
    EXPECT_EQ(hash_text(""), "99aa06d3014798d86001c324468d497f");
}

}  // namespace
}  // namespace warptune::testing
