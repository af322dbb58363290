#include "core/text.hpp"

#include <gmock/gmock.h>

#include "core/wrap.hpp"

namespace warptune {
namespace {

TEST(Text, SplitsAndTrimsAtAnyBlank) {
    EXPECT_THAT(words_of(" a\tb \n c "), ::testing::ElementsAre("a", "b", "c"));
    EXPECT_EQ(trimmed(" \t"), "");
    EXPECT_EQ(trimmed(" a b\n"), "a b");
}

TEST(Text, ChangesTheCaseOfAsciiAlone) {
    EXPECT_EQ(lower_case("@AZ[\u00C4"), "@az[\u00C4");
    EXPECT_EQ(upper_case("`az{\u00E4"), "`AZ{\u00E4");
}

TEST(Text, ANumberIsTheWholeText) {
    EXPECT_EQ(parse_number<int>("-12"), -12);
    for (const char* text : {"", "12x", " 12", "1.5", "99999999999"})
        EXPECT_FALSE(parse_number<int>(text)) << text;
}

TEST(Wrap, ProseFillsLinesAndKeepsALongWordWhole) {
    EXPECT_EQ(wrap_prose("one  two three\nunbreakable-word a", {"- ", "  ", 9}),
              "- one two\n  three\n  unbreakable-word\n  a");
}

TEST(Wrap, AListGoesUnderItsFirstItemUnlessThatIsFarRight) {
    const std::string item(50, 'x');
    EXPECT_EQ(cpp_list("f(", {}, ");"), "f();");
    EXPECT_EQ(cpp_list("  f(", {item, item, "z"}, ");"), "  f(" + item + ", " + item + ",\n    z);");
    const std::string open = "  " + std::string(70, 'f') + "(";
    EXPECT_EQ(cpp_list(open, {"a", "b"}, ")"), open + "a, b)");
    EXPECT_EQ(cpp_list(open, {item, "b"}, ")"), open + "\n      " + item + ", b)");
}

}  // namespace
}  // namespace warptune
