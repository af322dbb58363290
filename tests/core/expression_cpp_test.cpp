#include "core/expression_cpp.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "tests/core/support.hpp"
#include "tests/support/scratch.hpp"

namespace warptune::testing {
namespace {

CppValue translated(const std::string& text) {
    const auto variable = [](const std::string& name) -> std::optional<CppValue> {
        if (name == "i" || name == "n") return CppValue{name, CppValue::Kind::integer, true};
        if (name == "k") return CppValue{name};
        if (name == "x") return CppValue{name, CppValue::Kind::real};
        if (name == "million") return CppValue{"1000000"};
        return std::nullopt;
    };
    const auto function = [](const std::string& name,
                             const std::vector<CppValue>& arguments) -> std::optional<CppValue> {
        if (name != "uniform") return std::nullopt;
        return CppValue{fmt::format("draw({}, {})", arguments.at(0).code, arguments.at(1).code)};
    };
    return to_cpp(Expression::parse(text, "a.toml:3"), {variable, function});
}

TEST(ExpressionCpp, ReadsAsAPersonWouldWriteIt) {
    for (const auto& [text, code] : std::initializer_list<std::pair<std::string, std::string>>{
             {"ceil_div(n, 32)", "(n + 31) / 32"},
             {"i * 2654435761 % 2 ** 32", "i * 2654435761 % 4294967296"},
             {"k // 2", "k / 2 - (k % 2 < 0)"},
             {"127 * sin(i % n / 400)", "127 * sin(i % n / 400.0)"},
             {"32 <= n * 2 <= 1024 and not k", "32 <= n * 2 && n * 2 <= 1024 && k == 0"},
             {"n in [1, 2] and x > 0", "(n == 1 || n == 2) && x > 0"},
             {"1 << n", "1LL << n"},
             {"million * million", "1000000LL * 1000000"},
             {"uniform(0, 2 ** 30) + 1", "draw(0, 1073741824) + 1"},
         }) {
        EXPECT_EQ(translated(text).code, code);
    }
    EXPECT_EQ(translated("n / 2").kind, CppValue::Kind::real);
    EXPECT_EQ(translated("n > 2").kind, CppValue::Kind::boolean);
}

TEST(ExpressionCpp, RefusesWhatHasNoCppForm) {
    std::string nested = "k";
    for (int i = 0; i < 40; i++) nested = fmt::format("({}) // k", nested);
    for (const auto& [text, problem] :
         std::initializer_list<std::pair<std::string, std::string>>{{"n + m", "a.toml:3: unknown name 'm'"},
                                                                    {"noise(n)", "unknown function"},
                                                                    {"n == 'a'", "no C++ form"},
                                                                    {"[1, 2][n]", "no C++ form"},
                                                                    {"x & 1", "integers"},
                                                                    {"n % 0", "by zero"},
                                                                    {nested, "too long"}}) {
        EXPECT_THAT(input_error([&given = text] { translated(given); }), ::testing::HasSubstr(problem));
    }
}

// -ftrapv turns an overflow in the generated code into a failure.
TEST(ExpressionCpp, CompiledCodeAgreesWithEvaluate) {
    const std::vector<Scope> scopes{{{"i", std::int64_t{3000000019}}, {"n", 5}, {"k", -7}, {"x", -2.5}},
                                    {{"i", 17}, {"n", 0}, {"k", 4}, {"x", 0.75}},
                                    {{"i", 0}, {"n", 12}, {"k", -1}, {"x", 1000.125}}};
    std::mt19937_64 random(2);
    std::string functions, calls;
    std::vector<std::pair<std::string, double>> expected;
    for (int id = 0; id < 500; id++) {
        const std::string text = random_expression(random, 3);
        std::string code;
        if (input_error([&] { code = translated(text).code; }) != "no error") continue;
        functions += fmt::format(
            "double f{}(long long i, long long n, long long k, double x) {{ return {}; }}\n", id, code);
        for (const Scope& scope : scopes) {
            const std::optional<Value> value = value_if_defined(Expression::parse(text), scope);
            if (!value) continue;
            const std::string call =
                fmt::format("f{}({}, {}, {}, {})", id, scope.at("i").text(), scope.at("n").text(),
                            scope.at("k").text(), scope.at("x").text());
            calls += "show(" + call + ");\n";
            expected.emplace_back(fmt::format("{} = {} = {}", call, text, code), value->as_float());
        }
    }
    ASSERT_GT(expected.size(), 700U);

    const Scratch scratch;
    scratch.write(
        "all.cpp",
        "#include <math.h>\n#include <stdio.h>\nvoid show(double v) { printf(\"%.17g\\n\", v); }\n" +
            functions + "int main() {\n" + calls + "}\n");
    const std::string command =
        fmt::format("cd '{}' && '{}' -std=c++14 -w -ftrapv -ffp-contract=off all.cpp -o all && ./all > out",
                    scratch.folder().string(), WARPTUNE_CXX);
    ASSERT_EQ(std::system(command.c_str()), 0);
    std::istringstream results(read_bytes(scratch / "out"));
    for (const auto& [what, value] : expected) {
        double result = NAN;
        ASSERT_TRUE(results >> result) << what;
        EXPECT_DOUBLE_EQ(result, value) << what;
    }
}

}  // namespace
}  // namespace warptune::testing
