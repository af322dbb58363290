#include "tuner/problem/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/input_error.hpp"
#include "tuner/problem/tree_limits.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_npy_dimensions = 64;  // as in NumPy
constexpr int max_npy_depth = 32;

class NpyHeaderParser {
public:
    explicit NpyHeaderParser(std::string_view text) : rest_(text) {}

    NpyHeader parse() {
        std::optional<NpyType> dtype;
        std::optional<std::vector<std::int64_t>> extents;
        bool fortran_order = false;
        items("{", "}", [&] {
            const std::string key = quoted();
            expect(":");
            if (key == "descr")
                dtype = type(0);
            else if (key == "shape")
                extents = shape();
            else if (key == "fortran_order")
                fortran_order = truth();
            else
                throw InputError(fmt::format("its .npy header has the unknown key '{}'", key));
        });
        if (!dtype || !extents)
            throw InputError(fmt::format("its .npy header has no '{}'", dtype ? "shape" : "descr"));
        return {std::move(*dtype), std::move(*extents), fortran_order};
    }

private:
    [[noreturn]] static void refuse(std::string_view wanted) {
        throw InputError(fmt::format("its .npy header is malformed: expected {}", wanted));
    }

    bool is_next(std::string_view token) {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
        return rest_.starts_with(token);
    }

    bool skip(std::string_view token) {
        if (!is_next(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!skip(token)) refuse(fmt::format("'{}'", token));
    }

    template <class Read>
    void items(std::string_view opening, std::string_view closing, Read read) {
        expect(opening);
        while (!skip(closing)) {
            read();
            if (!is_next(closing)) expect(",");
        }
    }

    bool truth() {
        if (skip("True")) return true;
        expect("False");
        return false;
    }

    // Escapes are kept as written, since no C++ name has any.
    std::string quoted() {
        skip("u");  // Python 2
        if (!is_next("'") && !is_next("\"")) refuse("a string");
        std::size_t end = 1;
        while (end < rest_.size() && rest_[end] != rest_.front()) end += rest_[end] == '\\' ? 2 : 1;
        if (end >= rest_.size() || end > max_key_bytes)
            refuse(fmt::format("a closing quote within {} bytes", max_key_bytes));
        std::string text(rest_.substr(1, end - 1));
        rest_.remove_prefix(end + 1);
        return text;
    }

    std::int64_t extent() {
        std::int64_t number = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
        if (error != std::errc() || number < 0) refuse("a shape of whole numbers");
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        skip("L");  // Python 2
        return number;
    }

    std::vector<std::int64_t> shape() {
        if (!is_next("(")) return {extent()};
        std::vector<std::int64_t> extents;
        items("(", ")", [&] {
            if (extents.size() == max_npy_dimensions)
                throw InputError(fmt::format("has over {} dimensions", max_npy_dimensions));
            extents.push_back(extent());
        });
        return extents;
    }

    NpyType type(int depth) {
        if (!is_next("[")) return {.code = quoted()};
        if (depth == max_npy_depth)
            throw InputError(fmt::format("its fields are nested over {} deep", max_npy_depth));
        NpyType record;
        items("[", "]", [&] { record.members.push_back(member(depth + 1)); });
        return record;
    }

    // (name, type) or (name, type, shape), where the name may be (title, name).
    NpyType member(int depth) {
        std::string name;
        const auto read_name = [&] { name = quoted(); };
        expect("(");
        if (is_next("("))
            items("(", ")", read_name);
        else
            read_name();
        expect(",");
        NpyType field = type(depth);
        field.name = std::move(name);
        if (skip(",") && !is_next(")")) field.shape = shape();
        skip(",");
        expect(")");
        return field;
    }

    std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
    return NpyHeaderParser(text).parse();
}

}  // namespace warptune
