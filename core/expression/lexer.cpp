#include "core/expression/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"

namespace warptune {
namespace {

char letter_at(std::string_view text, std::size_t at) {
    return at < text.size() ? text[at] : '\0';
}

int base_of(std::string_view number) {
    if (!number.starts_with('0')) return 10;
    switch (letter_at(number, 1) | 0x20) {
        case 'x': return 16;
        case 'o': return 8;
        case 'b': return 2;
        default: return 10;
    }
}

std::size_t word_length(std::string_view text) {
    std::size_t end = 0;
    while (true) {
        while (in_identifier(letter_at(text, end))) end++;
        const std::size_t joint = text.substr(end).starts_with("::") ? 2 : letter_at(text, end) == '.';
        if (joint == 0 || !in_identifier(letter_at(text, end + joint))) return end;
        end += joint;
    }
}

std::size_t number_length(std::string_view text) {
    const bool decimal = base_of(text) == 10;
    std::size_t end = 1;
    for (; end < text.size(); end++) {
        const char c = text[end];
        const bool exponent_sign = decimal && (c == '-' || c == '+') && (text[end - 1] | 0x20) == 'e';
        if (!in_identifier(c) && c != '.' && !exponent_sign) break;
    }
    return end;
}

// Zero if the closing quote is missing.
std::size_t string_length(std::string_view text) {
    for (std::size_t end = 1; end < text.size(); end += text[end] == '\\' ? 2 : 1) {
        if (text[end] == text[0]) return end + 1;
    }
    return 0;
}

std::size_t symbol_length(std::string_view text) {
    static constexpr std::array<std::string_view, 10> pairs{
        "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    if (std::ranges::find(pairs, text.substr(0, 2)) != pairs.end()) return 2;
    std::size_t end = 1;
    while ((letter_at(text, end) & 0xC0) == 0x80) end++;  // a whole UTF-8 character
    return end;
}

std::pair<ExpressionToken::Kind, std::size_t> first_token(std::string_view text) {
    using enum ExpressionToken::Kind;
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(letter_at(text, 1)))) {
        return {number, number_length(text)};
    }
    if (in_identifier(text[0])) return {word, word_length(text)};
    if (text[0] == '\'' || text[0] == '"') return {string, string_length(text)};
    return {symbol, symbol_length(text)};
}

}  // namespace

std::vector<ExpressionToken> expression_tokens(std::string_view text, const std::string& where) {
    if (text.size() > max_expression_bytes) {
        fail_at(where, {}, fmt::format("the expression is over {} bytes long", max_expression_bytes));
    }
    const auto owned = std::make_shared<const std::string>(text);
    text = *owned;
    std::vector<ExpressionToken> tokens;
    for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;) {
        const auto [kind, length] = first_token(text.substr(at));
        if (length == 0) fail_at(where, {owned, at, 1}, "this quote is never closed");
        tokens.push_back({kind, text.substr(at, length), {owned, at, length}});
        at += length;
    }
    tokens.push_back({.span = {owned, text.size(), 0}});
    return tokens;
}

Value number_value(const ExpressionToken& token, bool negative, const std::string& where) {
    const int base = base_of(token.spelling);
    std::string digits(token.spelling.substr(base == 10 ? 0 : 2));
    std::erase(digits, '_');
    const bool is_real = base == 10 && digits.find_first_of(".eE") != std::string::npos;
    if (base == 10 && !is_real && digits[0] == '0' &&
        digits.find_first_of("123456789") != std::string::npos) {
        fail_at(where, token.span, "drop the leading zero, or write an octal number as 0o17");
    }
    if (negative) digits.insert(0, 1, '-');

    double real = 0;
    std::int64_t integer = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = is_real ? std::from_chars(digits.data(), end, real)
                                       : std::from_chars(digits.data(), end, integer, base);
    if (error == std::errc::result_out_of_range)
        fail_at(where, token.span, "this number does not fit in 64 bits");
    if (error != std::errc{} || stop != end) {
        fail_at(where, token.span, "this is not a number; write it as in 12, 0x1F or 1.5e-3, with no suffix");
    }
    return is_real ? Value(real) : Value(integer);
}

Value string_value(const ExpressionToken& token) {
    constexpr std::string_view escapes = "nrt\\'\"";
    constexpr std::string_view meanings = "\n\r\t\\'\"";
    const std::string_view inside = token.spelling.substr(1, token.spelling.size() - 2);
    std::string text;
    for (std::size_t at = 0; at < inside.size(); at++) {
        const std::size_t escape =
            inside[at] == '\\' ? escapes.find(letter_at(inside, at + 1)) : escapes.npos;
        text += escape == escapes.npos ? inside[at] : meanings[escape];
        if (escape != escapes.npos) at++;
    }
    return text;
}

}  // namespace warptune
