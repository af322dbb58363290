#include "tuner/ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "core/text.hpp"

namespace warptune::ptx {
namespace {

constexpr int max_expression_depth = 64;

bool starts_ptx_name(char c) {
    return is_letter(c) || c == '_' || c == '$';
}

// 0 for a token that is no binary operator.
int precedence(std::string_view token) {
    if (token == "*" || token == "/" || token == "%") return 6;
    if (token == "+" || token == "-") return 5;
    if (token == "<<" || token == ">>") return 4;
    if (token == "&") return 3;
    if (token == "^") return 2;
    return token == "|" ? 1 : 0;
}

std::uint64_t apply(char operation, std::uint64_t a, std::uint64_t b) {
    const auto signed_a = static_cast<std::int64_t>(a);
    const auto signed_b = static_cast<std::int64_t>(b);
    switch (operation) {
        case '*': return a * b;
        case '/': return signed_b == -1 ? 0 - a : signed_a / signed_b;
        case '%': return a % b;
        case '+': return a + b;
        case '-': return a - b;
        case '<': return a << (b % 64);
        case '>': return signed_a >> (b % 64);
        case '&': return a & b;
        case '^': return a ^ b;
        default: return a | b;
    }
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text.substr(0, text.find('\0'))) {
    advance();
}

bool Lexer::at_name() const {
    return !done() && (starts_ptx_name(token_[0]) || (token_[0] == '%' && token_.size() > 1));
}

std::string_view Lexer::next() {
    if (done()) fail("the text ends too early");
    const std::string_view token = token_;
    advance();
    return token;
}

bool Lexer::accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
}

void Lexer::expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("expected '{}' before '{}'", token, token_));
}

std::string_view Lexer::name() {
    if (!at_name()) fail(fmt::format("expected a name before '{}'", token_));
    return next();
}

void Lexer::fail(std::string_view what) const {
    const std::string_view before = text_.substr(0, position_);
    throw std::runtime_error(fmt::format("PTX line {}: {}", std::ranges::count(before, '\n') + 1, what));
}

void Lexer::advance() {
    while (true) {
        skip_blanks();
        const std::size_t end = token_end();
        token_ = text_.substr(position_, end - position_);
        position_ = end;
        if (token_ != ".loc" && token_ != ".file") return;
        skip_past("\n");
    }
}

void Lexer::skip_blanks() {
    while (position_ < text_.size()) {
        const char c = text_[position_];
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            position_++;
        } else if (c == '/' && text_.substr(position_, 2) == "//") {
            skip_past("\n");
        } else if (c == '/' && text_.substr(position_, 2) == "/*") {
            position_ += 2;
            skip_past("*/");
        } else {
            return;
        }
    }
}

void Lexer::skip_past(std::string_view end) {
    const std::size_t found = text_.find(end, position_);
    position_ = found == std::string_view::npos ? text_.size() : found + end.size();
}

std::size_t Lexer::token_end() const {
    if (position_ == text_.size()) return position_;
    const auto at = [&](std::size_t i) { return i < text_.size() ? text_[i] : '\0'; };
    const char first = at(position_);
    std::size_t end = position_ + 1;
    if (first == '"') return std::min(text_.find('"', end), text_.size() - 1) + 1;
    if (first == '<' || first == '>') return at(end) == first ? end + 1 : end;
    const bool numeric = is_digit(first);
    if (!numeric && !starts_ptx_name(first) && first != '%' && first != '.') return end;
    bool has_point = false;
    while (true) {
        const char c = at(end);
        const bool exponent_sign = has_point && (c == '-' || c == '+') && (at(end - 1) | ' ') == 'e';
        if (starts_ptx_name(c) || is_digit(c) || exponent_sign) {
            end++;
        } else if (numeric && c == '.') {
            has_point = true;
            end++;
        } else if (first == '.' && c == ':' && at(end + 1) == ':') {
            end += 2;
        } else {
            return end;
        }
    }
}

std::uint64_t Lexer::number() {
    if (accept("WARP_SZ")) return 32;
    std::string_view digits = token_;
    if (digits.ends_with('U')) digits.remove_suffix(1);
    int base = 10;
    if (digits.size() > 1 && digits[0] == '0') {
        const char prefix = static_cast<char>(digits[1] | ' ');
        base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 8;
        digits.remove_prefix(base == 8 ? 1 : 2);
    }
    std::uint64_t value = 0;
    const char* last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data(), last, value, base);
    if (error != std::errc() || end != last) fail(fmt::format("expected an integer before '{}'", token_));
    advance();
    return value;
}

std::uint64_t Lexer::constant() {
    return binary(1, 0);
}

std::uint64_t Lexer::binary(int lowest_precedence, int depth) {
    std::uint64_t value = unary(depth);
    for (int level = precedence(token_); level >= lowest_precedence; level = precedence(token_)) {
        const char operation = next()[0];
        const std::uint64_t right = binary(level + 1, depth + 1);
        if ((operation == '/' || operation == '%') && right == 0) fail("a constant is divided by zero");
        value = apply(operation, value, right);
    }
    return value;
}

std::uint64_t Lexer::unary(int depth) {
    if (depth > max_expression_depth) fail("a constant is nested too deeply");
    if (accept("+")) return unary(depth + 1);
    if (accept("-")) return 0 - unary(depth + 1);
    if (accept("~")) return ~unary(depth + 1);
    if (!accept("(")) return number();
    const std::uint64_t value = binary(1, depth + 1);
    expect(")");
    return value;
}

}  // namespace warptune::ptx
