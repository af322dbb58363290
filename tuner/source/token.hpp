// Splits C++ text into tokens that remember their place, comments and spacing.
#pragma once

#include <cstdint>
#include <functional>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/text.hpp"

namespace warptune {

// A hash that stands for a token's text, so that tokens compare as integers and can be switched on.
using Symbol = std::uint64_t;

constexpr Symbol symbol_of(std::string_view text) {
    Symbol hash = 0xcbf29ce484222325;
    for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return hash;
}

consteval Symbol operator""_id(const char* text, std::size_t size) {
    return symbol_of({text, size});
}

// A symbol for two in a row.
constexpr Symbol join_symbols(Symbol first, Symbol second) {
    const Symbol mixed = (first + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
    return (mixed ^ (mixed >> 31) ^ second) * 0x94d049bb133111eb;
}

// CUDA's qualifiers count as keywords. A directive is a whole #pragma or #error line.
enum class TokenKind : std::uint8_t { name, keyword, type_keyword, number, literal, punctuation, directive };

struct SourcePlace {
    const std::string* file = nullptr;  // null in generated text
    std::uint32_t line = 0;

    std::string text() const;  // "lookup.cu:14"
};

struct Token {
    const char* start = nullptr;
    Symbol id = 0;
    SourcePlace place;
    std::uint32_t size = 0;
    std::uint32_t lead_size = 0;
    std::uint32_t trail_size = 0;
    TokenKind kind = TokenKind::punctuation;
    bool starts_line = false;
    bool shielded = false;  // warptune's own code, which the user's macros must not reach

    std::string_view text() const { return {start, size}; }
    // The comments and spacing before it. For a line's first token, the lines of them above too.
    std::string_view lead() const { return {start - lead_size, lead_size}; }
    // For a line's last token, the rest of the line with its end. Otherwise empty.
    std::string_view trail() const { return {start + size, trail_size}; }
    bool is_name() const { return kind == TokenKind::name; }
    bool is_word() const { return kind <= TokenKind::type_keyword; }
};

using Tokens = std::vector<const Token*>;
using TokenSpan = std::span<const Token* const>;

// Amends a new token, given its offset in the text.
using Annotate = std::function<void(Token&, std::size_t)>;

inline void shield(Token& token, std::size_t /*offset*/) {
    token.shielded = true;
}

// Owns tokens and their text. Nothing in it moves or is freed before the store is.
class TokenStore {
public:
    // Throws InputError for a comment or raw string that never ends.
    Tokens tokenize(std::string_view text, SourcePlace first_line = {}, const Annotate& annotate = {});
    // A copy of `model` with other text or spacing.
    Token* respell(const Token& model, std::string_view lead, std::string_view text, std::string_view trail);

    template <class T>
    T* keep(const T& value) {
        static_assert(std::is_trivially_destructible_v<T>);
        return new (memory_.allocate(sizeof(T), alignof(T))) T(value);
    }

private:
    std::pmr::monotonic_buffer_resource memory_;
};

// The comment that stands directly above a line, without any that a blank line sets apart.
std::string_view own_comment(std::string_view lead);
// Whether the two could read as one token if nothing stood between them.
bool would_fuse(char last, char first);
// The tokens on one line, without comments.
std::string spell(TokenSpan tokens);

}  // namespace warptune
