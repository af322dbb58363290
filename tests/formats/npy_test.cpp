// Data files, and a structured .npy file against the struct that it is to fill.
#include <gmock/gmock.h>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/problem/data_file.hpp"

namespace warptune::testing {
namespace {

// struct Order { int id; float price; float3 at; char tag[4]; bool open; double fee; };
const Type order_type{"Order",
                      40,
                      8,
                      {{"id", Scalar::i32, 0},
                       {"price", Scalar::f32, 4},
                       {"at.x", Scalar::f32, 8},
                       {"at.y", Scalar::f32, 12},
                       {"at.z", Scalar::f32, 16},
                       {"tag", Scalar::i8, 20, 4},
                       {"open", Scalar::boolean, 24},
                       {"fee", Scalar::f64, 32}}};
const Type point_type{"float2", 8, 8, {{"x", Scalar::f32, 0}, {"y", Scalar::f32, 4}}};

// "3 elements", or why the file is refused. It has the bytes of three elements.
std::string npy_verdict(const std::string& descr, const Type& element) {
    const std::string header = "{'descr': " + descr + ", 'fortran_order': False, 'shape': (3,), }\n";
    const std::string size{static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
    const Scratch scratch;
    const auto file = scratch.write(
        "a.npy", std::string("\x93NUMPY\1\0", 8) + size + header + std::string(3 * element.size_bytes, '\0'));
    try {
        return std::to_string(inspect_data_file(file, element).length) + " elements";
    } catch (const InputError& error) {
        return error.what();
    }
}

// Order's dtype, with one part replaced.
std::string order_verdict(const std::string& part, const std::string& replacement) {
    std::string descr =
        "[('id', '<i4'), ('price', '<f4'), ('at', [('x', '<f4'), ('y', '<f4'), ('z', '<f4')]), "
        "('tag', '|S4'), ('open', '|b1'), ('', '|V7'), ('fee', '<f8')]";
    return npy_verdict(descr.replace(descr.find(part), part.size(), replacement), order_type);
}

TEST(StructuredNpy, TheSameLayoutPassesHoweverItIsSpelt) {
    for (const auto& [part, replacement] : std::initializer_list<std::pair<std::string, std::string>>{
             {"", ""},
             {"[('x', '<f4'), ('y', '<f4'), ('z', '<f4')]", "'<f4', (3,)"},
             {"'|S4'", "'|i1', (2, 2)"},
             {"'|S4'", "'|V4'"},
             {"('', '|V7')", "('spare', '|u1', (7,))"},
             {"'id'", "('The order\\'s number', 'id')"},
             {"'price'", "'f1'"},
             {"'price'", "'shape'"}})
        EXPECT_EQ(order_verdict(part, replacement), "3 elements") << replacement;
    EXPECT_EQ(npy_verdict("[('z', '<c8')]", point_type), "3 elements");
    EXPECT_EQ(npy_verdict("'|V40'", order_type), "3 elements");
}

TEST(StructuredNpy, AnotherLayoutOfTheSameSizeIsRefused) {
    for (const auto& [part, replacement, message] : std::initializer_list<std::array<std::string, 3>>{
             {"('id', '<i4'), ('price', '<f4')", "('price', '<f4'), ('id', '<i4')",
              "a.npy: has 'price' as '<f4' at byte 0 of each record, where Order has int 'id' at byte 0"},
             {"('x', '<f4'), ('y', '<f4')", "('Y', '<f4'), ('X', '<f4')", "has 'at.Y' as '<f4' at byte 8"},
             {"('price', '<f4'), ('at', [('x', '<f4'), ('y', '<f4'), ('z', '<f4')])",
              "('at', '<f4', (3,)), ('price', '<f4')", "where Order has float 'price' at byte 4"},
             {"'<i4'", "'<u4'", "has 'id' as '<u4'"},
             {"('price', '<f4')", "('', '|V4')", "has padding at byte 4"},
             {"('', '|V7'), ('fee', '<f8')", "('fee', '<f8'), ('', '|V7')", "has 'fee' as '<f8' at byte 25"},
             {"('', '|V7'), ", "",
              "has records of 33 bytes, but Order has 40; give the dtype the same fields"},
             {"'<f8'", "'>f8'", "is big-endian"},
             {"'<f8'", "'|O'", "holds '|O', which is not plain data"},
             {"'<f8'", "'<f8', (9999999999, 9999999999)", "has records of over 80 bytes"},
             {"'<f8')", "'<f8'", "its .npy header is malformed: expected ')'"}})
        EXPECT_THAT(order_verdict(part, replacement), ::testing::HasSubstr(message));
}

TEST(StructuredNpy, ArraysOfStructsAreFollowed) {
    const Type line{"Line",
                    16,
                    8,
                    {{"ends.x", Scalar::f32, 0},
                     {"ends.y", Scalar::f32, 4},
                     {"ends.x", Scalar::f32, 8},
                     {"ends.y", Scalar::f32, 12}}};
    EXPECT_EQ(npy_verdict("[('ends', [('x', '<f4'), ('y', '<f4')], (2,))]", line), "3 elements");
    EXPECT_THAT(npy_verdict("[('ends', [('x', '<f4', (2,)), ('y', '<f4', (2,))])]", line),
                ::testing::HasSubstr("where Line has float 'ends.y' at byte 4"));
}

TEST(StructuredNpy, AUnionTakesAnyOfItsMembersAndAnOpaqueStructAnyFields) {
    const Type either{"Either", 4, 4, {{"whole", Scalar::i32}, {"real", Scalar::f32}}};
    EXPECT_EQ(npy_verdict("[('real', '<f4')]", either), "3 elements");
    EXPECT_THAT(npy_verdict("[('real', '<i4')]", either), ::testing::HasSubstr("has 'real' as '<i4'"));
    EXPECT_EQ(npy_verdict("[('a', '<i2'), ('b', '<u2')]", {"Bits", 4, 4}), "3 elements");
}

TEST(DataFile, IsReadAndHashedInPiecesAsReleasesDid) {
    constexpr std::size_t piece = 4 << 20;
    std::string bytes(2 * piece, 'a');
    bytes[piece + 1] = 'b';
    const Scratch scratch;
    const auto file = scratch.write("data.bin", bytes);
    EXPECT_EQ(hash_file(file),
              hash_text(hash_text(bytes.substr(0, piece)) + hash_text(bytes.substr(piece)) + hash_text("")));
    std::string read(bytes.size() - 1, '?');
    read_data(file, 1, read);
    EXPECT_TRUE(read == bytes.substr(1));
    EXPECT_THROW(read_data(file, 2, read), InputError);
}

}  // namespace
}  // namespace warptune::testing
