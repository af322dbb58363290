#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warptune {
namespace {

constexpr std::string_view blanks = " \t\r\n";

std::string with_alphabet_moved(std::string_view text, char from, char to) {
    std::string moved(text);
    for (char& c : moved)
        if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
    return moved;
}

}  // namespace

bool is_identifier(std::string_view text) {
    return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, in_identifier);
}

std::string lower_case(std::string_view text) {
    return with_alphabet_moved(text, 'A', 'a');
}

std::string upper_case(std::string_view text) {
    return with_alphabet_moved(text, 'a', 'A');
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> words_of(std::string_view text) {
    std::vector<std::string_view> words;
    while (!(text = trimmed(text)).empty()) {
        words.push_back(text.substr(0, text.find_first_of(blanks)));
        text.remove_prefix(words.back().size());
    }
    return words;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
    return static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n')) + 1;
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace warptune
