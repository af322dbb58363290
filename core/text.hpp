// Small operations on text. Letters and digits are ASCII's, whatever the locale.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

constexpr bool in_identifier(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

bool is_identifier(std::string_view text);

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// These two take spaces, tabs and line ends as blank. What they give points into `text`.
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> words_of(std::string_view text);

// The number of the line that holds that byte, from 1.
std::size_t line_at(std::string_view text, std::size_t offset);

// "1 run", "2 runs".
std::string counted(std::uint64_t count, std::string_view noun);

// Nothing unless the whole text is such a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace warptune
