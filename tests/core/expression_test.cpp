#include "core/expression.hpp"

#include <gmock/gmock.h>

#include <limits>

#include "core/suggest.hpp"
#include "tests/core/support.hpp"

namespace warptune::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Cases = std::initializer_list<std::pair<std::string, std::string>>;

std::string result_of(const std::string& text, const Scope& scope = {}) {
    return Expression::parse(text).evaluate(scope).repr();
}

std::string failure_of(const std::string& text, const Scope& scope = {}) {
    return input_error([&] { Expression::parse(text, "a.toml:3").evaluate(scope); });
}

std::string times(const std::string& text, int count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

TEST(Expression, GivesWhatPythonGives) {
    for (const auto& [text, result] : Cases{
             {"-7 // 2, 7 // -2, -7 % 3, 7 % -3", "[-4, -4, 2, -2]"},
             {"7 / 2, 4 / 2, 1 // 0.1, -7.5 % 2", "[3.5, 2.0, 9.0, 0.5]"},
             {"-2 ** 2, (-2) ** 2, 2 ** -1, 2 ** 3 ** 2, (-2) ** 63",
              "[-4, 4, 0.5, 512, -9223372036854775808]"},
             {"1 < 2 <= 2, 3 > 2 > 2, (3 > 2) == 1, 1 == 1.0, 'a' == 1", "[True, False, True, True, False]"},
             {"2 ** 53 + 1 == 2.0 ** 53, [1, 2] < [1, 3], 'b' >= \"a\"", "[False, True, True]"},
             {"0 or 5, 3 and 0, not 1 == 2, 0 and 1 // 0, 1 or 1 // 0", "[5, 0, True, 0, 1]"},
             {"1 if false else 2 if true else 1 // 0", "2"},
             {"2 in (1, 2), 2 not in [1, 2], 'ld' in 'ldg'", "[True, False, True]"},
             {"1 | 6 & 3 ^ 8, 1 << 2 + 1, -9 >> 1, 5 >> 99, ~5, True & True", "[11, 8, -5, 0, -6, True]"},
             {"0x1F, 1_000, 1e-3, .5, 2., 0b101, 0xE-1", "[31, 1000, 0.001, 0.5, 2.0, 5, 13]"},
             {"[1] + [2] * 2, (3,), (), [4, 5,][-1], 'a' + 'b' * 2", "[[1, 2, 2], [3], [], 5, 'abb']"},
             {"list(range(3)) + list(range(10, 0, -4))", "[0, 1, 2, 10, 6, 2]"},
             {"[a * b for a in range(1, 4) if a != 2 for b in range(a) if b]", "[3, 6]"},
             {"sum(i for i in range(5)), min(3, 1.5), max([2, 9]), len('abc'), abs(-2)",
              "[10, 1.5, 9, 3, 2]"},
             {"int(-2.7), int('12'), float(2), bool([]), round(2.5), round(3.5)",
              "[-2, 12, 2.0, False, 2, 4]"},
             {"ceil_div(7, 2), ceil_div(-7, 2), ceil_div(8, 2), pow(2, 10)", "[4, -3, 4, 1024]"},
             {"math.floor(-0.5), ceil(0.5), math.sqrt(9), log2(8), log(1), cos(math.pi)",
              "[-1, 1, 3.0, 3.0, 0.0, -1.0]"},
             {"all([1, 0]), any([1, 0]), True + True", "[False, True, 2]"},
         }) {
        EXPECT_EQ(result_of(text), result) << text;
    }
}

TEST(Expression, TakesAnyKernelArgumentAsAName) {
    const Scope scope{{"in", 2},     {"in.length", 8},      {"len", 3},      {"min", 1}, {"pi", 3},
                      {"lambda", 5}, {"shape.extent.1", 7}, {"dsp::gain", 4}};
    EXPECT_EQ(result_of("in.length // in + lambda + shape.extent.1 + dsp::gain", scope), "20");
    EXPECT_EQ(result_of("min(len, min), len([len]), pi, in in [in], not in", scope),
              "[1, 1, 3, True, False]");
}

TEST(Expression, SaysWhereAndWhatAndUnderlinesTheToken) {
    EXPECT_EQ(failure_of("rows * colz", {{"rows", 1}, {"cols", 1}}),
              "a.toml:3: unknown name 'colz'; did you mean 'cols'?\n    rows * colz\n           ^^^^");
    EXPECT_EQ(input_error([] {
                  Expression::parse("n // m", "b:1").simplify({{"m", 0}}).evaluate({{"n", 1}});
              }),
              "b:1: division by zero\n    n // m\n      ^^");
    EXPECT_THAT(input_error([] { Expression::parse("7 / 2").evaluate_int({}); }), HasSubstr("ceil_div"));
}

TEST(Expression, RefusesBadInput) {
    for (const auto& [text, problem] : Cases{
             {"", "expected a value"},
             {"(1", "expected ')'"},
             {"1 2", "expected an operator"},
             {"1 && 2", "write 'and'"},
             {"1 ? 2 : 3", "if condition else"},
             {"1 if 2", "'else'"},
             {"'abc", "never closed"},
             {"1.0f", "no suffix"},
             {"010", "leading zero"},
             {"2 × 3", "'×'"},
             {"9223372036854775808", "64 bits"},
             {"2 ** 63", "64-bit"},
             {"1 << 63", "64-bit"},
             {"-9223372036854775808 // -1", "64-bit"},
             {"abs(-9223372036854775808)", "64-bit"},
             {"int(1e30)", "64 bits"},
             {"1 % 0", "by zero"},
             {"1.0 / 0", "by zero"},
             {"1 << -1", "negative"},
             {"sqrt(-1)", "finite"},
             {"1e308 * 10", "finite"},
             {"1.5 & 1", "needs integers"},
             {"'a' + 1", "does not work"},
             {"'a' < 1", "no order"},
             {"[1][1]", "no item 1"},
             {"min([])", "empty"},
             {"ceil_div(1)", "takes 2 arguments"},
             {"range(1, 2, 0)", "step"},
             {"ceildiv(1, 2)", "did you mean 'ceil_div'"},
         }) {
        EXPECT_THAT(failure_of(text), HasSubstr(problem)) << text;
    }
}

TEST(Expression, RefusesWhatWouldTakeTooMuch) {
    for (const auto& [text, problem] : Cases{
             {times("(", 50000), "too deep"},
             {times("-", 50000) + "1", "too deep"},
             {"1" + times("+1", 50000), "operations deep"},
             {"[0]" + times("[0]", 50000), "operations deep"},
             {"[0" + times(" for i in [0]", 5000) + "]", "operations deep"},
             {times(" ", 300000), "bytes long"},
             {"range(10 ** 12)", "items"},
             {"[[0] * 1000] * 100000", "items"},
             {"[0 for a in range(99999) if 'abcdefgh' * 9999 == 0]", "steps"},
         }) {
        EXPECT_THAT(failure_of(text), HasSubstr(problem)) << text.substr(0, 40);
    }
    EXPECT_EQ(result_of("[] * 10 ** 18"), "[]");
    EXPECT_EQ(result_of("0" + times(" or 0", 5000)), "0");
    Expression doubling = Expression::parse("x * x");
    EXPECT_THAT(input_error([&] {
                    while (true) doubling = doubling.replace({{"x", doubling}});
                }),
                HasSubstr("too large"));
}

TEST(Expression, SimplifiesToWhatAPersonWouldWrite) {
    const Scope scope{{"zero", 0}, {"one", 1}, {"bx", 32}, {"load", "ldg"}};
    for (const auto& [text, simple] : Cases{
             {"(n + bx - 1) // bx", "(n + 31) // 32"},
             {"ceil_div(n * one + zero, one) // one", "n"},
             {"n * 4 * bx + (m + one - 1)", "n * 128 + m"},
             {"n / 2 // one", "n / 2 // 1"},
             {"n if load == 'ldg' else m", "n"},
             {"one and n > 2 and bx", "n > 2 and 32"},
             {"n > 2 and one == 1", "n > 2"},
             {"n > 2 or one == 1", "True"},
             {"zero and 1 // zero", "0"},
             {"n + one // zero", "n + 1 // 0"},
             {"uniform(zero, 2 ** bx) * one", "uniform(0, 4294967296) * 1"},
             {"[n, m][one]", "m"},
             {"[one + bx for one in range(n)]", "[one + 32 for one in range(n)]"},
             {"[i * bx for i in range(2)]", "[0, 32]"},
             {"(zero - 2) ** n", "(-2) ** n"},
         }) {
        EXPECT_EQ(Expression::parse(text).simplify(scope).text(), simple) << text;
    }
    EXPECT_EQ(Expression::parse("x // one").substitute(scope).text(), "x // 1");
}

TEST(Expression, ReplacesAllAtOnceAndCapturesNothing) {
    const Expression swapped =
        Expression::parse("a - b", "here")
            .replace({{"a", Expression::parse("b")}, {"b", Expression::parse("a + c")}});
    EXPECT_EQ(swapped.text(), "b - (a + c)");
    EXPECT_EQ(swapped.where(), "here");
    const Expression loop =
        Expression::parse("[i * k for i in range(3)]").replace({{"k", Expression::parse("i")}});
    EXPECT_EQ(loop.evaluate({{"i", 10}}).repr(), "[0, 10, 20]");
}

TEST(Expression, KnowsItsNames) {
    EXPECT_THAT(Expression::parse("[i + b for i in range(i)] + [normal(a, pi)]").names(),
                ElementsAre("a", "b", "i"));
    EXPECT_EQ(Expression::parse("(normal)").as_name(), "normal");
    EXPECT_EQ(Expression::parse("-3").constant(), Value(-3));
    EXPECT_FALSE(Expression::parse("n").constant());
}

TEST(Expression, TextAndSimplifyKeepTheMeaning) {
    std::mt19937_64 random(1);
    const Scope some{{"n", 1}, {"k", -3}, {"x", -2.5}};
    const Scope whole{{"n", 1}, {"k", -3}, {"x", -2.5}, {"i", std::int64_t{4000000007}}};
    int evaluated = 0;
    for (int round = 0; round < 2000; round++) {
        const Expression expression = Expression::parse(random_expression(random, 3));
        const Expression reread = Expression::parse(expression.text());
        ASSERT_EQ(reread.text(), expression.text());
        const std::optional<Value> value = value_if_defined(expression, whole);
        if (!value) continue;
        evaluated++;
        ASSERT_EQ(reread.evaluate(whole).repr(), value->repr()) << expression.text();
        ASSERT_EQ(Expression::parse(expression.simplify(some).text()).evaluate(whole), *value)
            << expression.text();
    }
    EXPECT_GT(evaluated, 500);
}

TEST(Value, ReprParsesBack) {
    for (const Value& value : Value::List{std::numeric_limits<std::int64_t>::min(), 1e22, 0.1, -0.0, true,
                                          -std::numeric_limits<double>::infinity(), "it's \\ \"x\"\n",
                                          Value::List{1, "", Value::List{}}}) {
        EXPECT_EQ(result_of(value.repr()), value.repr());
        EXPECT_EQ(Expression::parse(Expression(value).text()), Expression(value));
    }
}

TEST(Suggest, NamesOnlyACloseChoice) {
    const std::vector<std::string> choices{"rows", "cols", "block_size_x", "n"};
    EXPECT_EQ(did_you_mean("rwos", choices), "; did you mean 'rows'?");
    EXPECT_EQ(did_you_mean("BLOCK_SIZE", choices), "; did you mean 'block_size_x'?");
    EXPECT_EQ(did_you_mean("m", choices), "");
    EXPECT_EQ(did_you_mean("depth", choices), "");
}

}  // namespace
}  // namespace warptune::testing
