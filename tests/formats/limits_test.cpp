// Files that are malformed, past a limit or no files at all are refused, with their line and the cause.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/problem/bind.hpp"
#include "tuner/problem/data_file.hpp"
#include "tuner/problem/problem.hpp"

namespace warptune::testing {
namespace {

// `{}` in the pattern counts up.
std::string repeated(std::string_view pattern, int count) {
    std::string text;
    for (int k = 0; k < count; k++) text += fmt::format(fmt::runtime(pattern), k);
    return text;
}

auto is_refused_with(const std::string& message) {
    return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(message));
}

class InputLimits : public ::testing::Test {
protected:
    using Cases = std::vector<std::pair<std::string, std::string>>;

    // The text starts on line 2.
    Problem load(const std::string& text) const {
        scratch.write("k.cu", "");
        const std::string rest = "\nsource = 'k.cu'\nkernel = 'k'\n";
        return load_problem(scratch.write("p.toml", "launch = { grid = 1, block = 1 }\n" + text + rest));
    }

    void expect_refusal(const std::string& text, const std::string& message) const {
        EXPECT_THAT([&] { load(text); }, is_refused_with(message)) << text.substr(0, 100);
    }

    Scratch scratch;
};

TEST_F(InputLimits, TomlThatUpsetsItsLibraryIsRefused) {
    for (const char* text : {"a = [1,}", "[.a]", "[=", "[[=", "gr\u00F6\u00DFe = 3", "a = 4\u00D74"})
        expect_refusal(text, "p.toml:2: not valid TOML");
    EXPECT_EQ(load("description = \"\"\"l'\\\n  \u00E9t\u00E9\"\"\"").description, "l'\u00E9t\u00E9");
}

TEST_F(InputLimits, ABufferWithOnlyATypeIsRefused) {
    const Problem problem = load("args.out = { type = 'float' }");
    const Signature signature{.parameters = {{"out", scalar_type(Scalar::pointer)}}};
    EXPECT_THAT([&] { bind_call(problem, signature); },
                is_refused_with("p.toml:2: 'out' has a type, and needs a shape"));
}

TEST_F(InputLimits, TreesHaveBounds) {
    const std::string dotted = repeated("a.", 20000) + "a = 1";
    for (const auto& [text, message] :
         Cases{{dotted, "p.toml:2: a key has over 64 dotted parts"},
               {"'#'." + dotted, "dotted parts"},
               {repeated("'='.", 20000) + "a = 1", "dotted parts"},
               {R"(b = { c = """\""""", )" + dotted + " }", "dotted parts"},
               {"a = " + repeated("[", 5000), "maximum nested value depth of 64"},
               {"a = " + repeated("{{ a.a.a = ", 30) + "1" + repeated("}}", 30),
                "p.toml:2: tables and lists nest"},
               {repeated("a", 257) + " = 1", "p.toml:2: a key is over 256 bytes"},
               {"a = [" + repeated("1,", 10001) + "]", "p.toml:2: 'a' has over 10000 items"},
               {repeated("a{} = 1\n", 4096), "p.toml:4097: a table has over 4096 keys"}})
        expect_refusal(text, message);
    const auto json = scratch.write("p.json", "{\"a\":\n[" + repeated("1,", 10000) + "1]}");
    EXPECT_THAT([&] { load_problem(json); }, is_refused_with("p.json:2: 'a' has over 10000 items"));
}

TEST_F(InputLimits, DotsInTextAreNoKeys) {
    const std::string prose = repeated("So. ", 100);
    EXPECT_EQ(load("description = '" + prose + "' # " + prose).description, prose);
}

TEST_F(InputLimits, ValuesHaveBounds) {
    for (const auto& [text, message] :
         Cases{{R"toml(sizes.n = "float('nan')")toml", "p.toml:2: size 'n' must be a finite number"},
               {R"(tolerance = "'a\u0000b'")", "must be a number, not 'a?b'"},
               {R"(tolerance = "'low'")", "p.toml:2: 'tolerance' must be a number"},
               {repeated("sizes.n{} = \"len('a' * 999999)\"\n", 20), "over 10000000 steps"}})
        expect_refusal(text, message);
    const Expression many = Expression::parse(repeated("a != {} and ", 4096) + "a", "p.toml:9");
    EXPECT_THAT(
        [&] {
            Space({{"a", {1}}}, {many});
        },
        is_refused_with("p.toml:9: the constraints have over 4096"));
    EXPECT_FALSE(parse_bytes("0.5"));
}

TEST_F(InputLimits, ArraysHaveAtMostNumPysDimensions) {
    std::string header = "{'descr': '<f4', 'shape': (" + repeated("1,", 65) + ")}";
    header.resize(200, ' ');
    const auto file = scratch.write("a.npy", std::string("\x93NUMPY\1\0\xC8\0", 10) + header + "1234");
    const Type element{"float", 4, 4, {{"", Scalar::f32}}};
    EXPECT_THAT([&] { inspect_data_file(file, element); }, is_refused_with("a.npy: has over 64 dimensions"));
    EXPECT_THAT([&] { inspect_data_file("/dev/zero", element); }, is_refused_with("must be a plain file"));
}

TEST_F(InputLimits, WhatIsNoTextIsRefused) {
    EXPECT_THAT([&] { read_text_file("/dev/zero"); },
                is_refused_with("/dev/zero: larger than the limit of 16 MiB"));
    EXPECT_THAT([&] { read_text_file(scratch.folder()); }, is_refused_with("cannot read: Is a directory"));
    EXPECT_THAT([&] { decode_source({"a\nb\nc\0", 6}, "k.cu"); }, is_refused_with("k.cu:3: not a text file"));
    EXPECT_THAT(
        [&] {
            decode_text({"a\0b\0", 4}, "p");
        },
        is_refused_with("UTF-16 without a byte order mark"));
    EXPECT_THAT(
        [&] {
            decode_text({"\xFF\xFEx\0y", 5}, "p");
        },
        is_refused_with("p:1: starts as UTF-16 text"));
    expect_refusal("# d\xE9j\xE0 vu", "p.toml:2: the byte 0xE9 is not UTF-8; save the file as UTF-8");
}

TEST_F(InputLimits, ByteOrderMarksAndLineEndsAreTakenOut) {
    using namespace std::string_view_literals;
    for (const std::string_view bytes : {"\u00E9\nx\n"sv, "\xEF\xBB\xBF\u00E9\r\nx\r"sv,
                                         "\xFF\xFE\xE9\0\r\0\n\0x\0\n\0"sv, "\xFE\xFF\0\xE9\0\n\0x\0\n"sv}) {
        EXPECT_EQ(decode_text(bytes, "p"), "\u00E9\nx\n");
        EXPECT_EQ(decode_source(bytes, "k.cu"), "\u00E9\nx\n");
    }
}

TEST_F(InputLimits, SourceThatIsNotUtf8IsLatin1) {
    EXPECT_EQ(read_source_file(scratch.write("k.cu", "// d\xE9j\xE0\r\n")), "// d\u00E9j\u00E0\n");
    EXPECT_EQ(decode_source("\xF6\xB0\xB0\xB0", "k.cu"), "\u00F6\u00B0\u00B0\u00B0")
        << "a code beyond Unicode";
    EXPECT_EQ(decode_source("\U0010FFFF", "k.cu"), "\U0010FFFF");
}

TEST_F(InputLimits, APipeIsReadToItsEnd) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    EXPECT_EQ(write(ends[1], "text", 4), 4);
    close(ends[1]);
    EXPECT_EQ(read_text_file(fmt::format("/dev/fd/{}", ends[0])), "text");
    close(ends[0]);
}

}  // namespace
}  // namespace warptune::testing
