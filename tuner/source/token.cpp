#include "tuner/source/token.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/input_error.hpp"

namespace warptune {
namespace {

bool is_word_character(char c) {
    return in_identifier(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

TokenKind kind_of_word(Symbol id) {
    static const auto kinds = [] {
        std::unordered_map<Symbol, TokenKind> table;
        const auto add = [&](TokenKind kind, std::string_view words) {
            for (const std::string_view word : words_of(words)) table[symbol_of(word)] = kind;
        };
        add(TokenKind::type_keyword,
            "void bool char wchar_t char16_t char32_t short int long signed unsigned float double auto "
            "__int128");
        add(TokenKind::keyword,
            "alignas alignof asm break case catch class const consteval constexpr constinit const_cast "
            "continue decltype default delete do dynamic_cast else enum explicit extern false for friend "
            "goto if inline mutable namespace new noexcept nullptr operator private protected public "
            "register reinterpret_cast return sizeof static static_assert static_cast struct switch "
            "template this thread_local throw true try typedef typeid typename union using virtual "
            "volatile while _Pragma __asm__ __attribute__ __declspec __typeof__ __inline __inline__ "
            "__restrict __restrict__ __global__ __device__ __host__ __constant__ __shared__ __managed__ "
            "__forceinline__ __noinline__ __launch_bounds__ __maxnreg__ __cluster_dims__ __grid_constant__ "
            "__align__ __builtin_align__");
        return table;
    }();
    const auto found = kinds.find(id);
    return found == kinds.end() ? TokenKind::name : found->second;
}

bool is_operator(std::string_view text) {
    static constexpr std::string_view operators[] = {
        "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",  "&&",  "||",  "+=",
        "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##", ".*", "...", "<<=", ">>=", "->*"};
    return std::ranges::find(operators, text) != std::end(operators);
}

// Reads a text that ends in a line end. It steps over line splices wherever it moves.
class Lexer {
public:
    Lexer(std::string_view text, SourcePlace place) : text_(text), place_(place) {}

    bool read(Token& token) {
        const std::size_t lead = at_;
        const bool starts_line = lead == 0 || line_ended_;
        for (skip_blanks(); here() == '\n'; skip_blanks()) at_++;
        if (at_ >= text_.size()) return false;
        const std::size_t start = at_;
        token = {.start = &text_[start], .place = place_of(start), .starts_line = starts_line};
        token.kind = scan();
        const std::size_t end = at_;
        skip_blanks();
        line_ended_ = here() == '\n';
        at_ = line_ended_ ? at_ + 1 : end;
        token.lead_size = static_cast<std::uint32_t>(start - lead);
        token.size = static_cast<std::uint32_t>(end - start);
        token.trail_size = static_cast<std::uint32_t>(at_ - end);
        return true;
    }

private:
    char raw(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
    std::size_t past_splices(std::size_t at) const {
        while (raw(at) == '\\' && raw(at + 1) == '\n') at += 2;
        return at;
    }
    char here() const { return raw(past_splices(at_)); }
    char next() const { return raw(past_splices(past_splices(at_) + 1)); }
    char take() {
        at_ = past_splices(at_) + 1;
        return raw(at_ - 1);
    }
    bool at_line_end() const { return here() == '\n' || here() == '\0'; }

    SourcePlace place_of(std::size_t at) {
        place_.line += static_cast<std::uint32_t>(std::count(&text_[counted_], &text_[at], '\n'));
        counted_ = at;
        return place_;
    }

    void skip_blanks() {
        for (;;) {
            at_ = past_splices(at_);
            const char c = raw(at_);
            if (c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\r') {
                at_++;
            } else if (c == '/' && next() == '/') {
                while (!at_line_end()) take();
            } else if (c == '/' && next() == '*') {
                skip_block_comment();
            } else {
                return;
            }
        }
    }

    void skip_block_comment() {
        const std::size_t start = at_;
        take();
        take();
        while (take() != '*' || here() != '/')
            if (at_ >= text_.size()) never_ends(start, "comment", "*/");
        take();
    }

    [[noreturn]] void never_ends(std::size_t start, std::string_view what, std::string_view end) {
        throw InputError(
            fmt::format("{}: this {} never ends; close it with {}", place_of(start).text(), what, end));
    }

    TokenKind scan() {
        const char c = here();
        if (is_digit(c) || (c == '.' && is_digit(next()))) return scan_number();
        if (is_word_character(c)) return scan_word();
        if ((c == '"' || c == '\'') && scan_quoted()) return TokenKind::literal;
        std::string text(1, take());
        if (c == '.' && here() == '.' && next() == '.') text += take();
        while (is_operator(text + here())) text += take();
        return TokenKind::punctuation;
    }

    TokenKind scan_number() {
        for (char last = take();; last = take()) {
            const char c = here();
            const bool after_exponent = last == 'e' || last == 'E' || last == 'p' || last == 'P';
            const bool sign = (c == '+' || c == '-') && after_exponent;
            const bool separator = c == '\'' && is_word_character(next());
            if (!is_word_character(c) && c != '.' && !sign && !separator) return TokenKind::number;
        }
    }

    TokenKind scan_word() {
        const std::size_t start = at_;
        while (is_word_character(here())) take();
        if (here() != '"' && here() != '\'') return TokenKind::name;
        std::string_view prefix = text_.substr(start, at_ - start);
        const bool is_raw = prefix.ends_with('R') && here() == '"';
        if (is_raw) prefix.remove_suffix(1);
        if (!prefix.empty() && prefix != "L" && prefix != "u" && prefix != "U" && prefix != "u8")
            return TokenKind::name;
        return (is_raw ? scan_raw_string() : scan_quoted()) ? TokenKind::literal : TokenKind::name;
    }

    bool scan_raw_string() {
        constexpr std::size_t longest_delimiter = 16;
        const std::string_view ahead = text_.substr(at_ + 1, longest_delimiter + 1);
        const std::size_t open = ahead.find_first_of("( \n\\)");
        if (open == std::string_view::npos || ahead[open] != '(') return false;
        const std::string closing = fmt::format("){}\"", ahead.substr(0, open));
        const std::size_t end = text_.find(closing, at_);
        if (end == std::string_view::npos) never_ends(at_, "raw string", closing);
        at_ = end + closing.size();
        return true;
    }

    // A quote with no partner on its line is left as punctuation: #error lines and dead text hold prose.
    bool scan_quoted() {
        const std::size_t start = at_;
        if (start < unpaired_until_) return false;
        const char quote = take();
        while (!at_line_end()) {
            const char c = take();
            if (c == '\\' && !at_line_end()) take();
            if (c != quote) continue;
            if (here() == '_')
                while (is_word_character(here())) take();
            return true;
        }
        unpaired_until_ = at_;
        at_ = start;
        return false;
    }

    std::string_view text_;
    SourcePlace place_;
    std::size_t at_ = 0;
    std::size_t counted_ = 0;
    std::size_t unpaired_until_ = 0;
    bool line_ended_ = false;
};

std::string without_splices(std::string_view text) {
    std::string joined;
    for (std::size_t at = 0; at < text.size(); at++) {
        if (text.substr(at).starts_with("\\\n")) {
            at++;
        } else {
            joined += text[at];
        }
    }
    return joined;
}

}  // namespace

std::string SourcePlace::text() const {
    return file ? fmt::format("{}:{}", *file, line) : "<generated>";
}

Tokens TokenStore::tokenize(std::string_view text, SourcePlace first_line, const Annotate& annotate) {
    const Token* whole = respell({}, "", text, "\n\n");
    Lexer lexer({whole->start, text.size() + 2}, first_line);
    Tokens tokens;
    for (Token token; lexer.read(token);) {
        const bool spliced = token.kind != TokenKind::literal && token.text().find('\n') != std::string::npos;
        Token* kept = spliced ? respell(token, token.lead(), without_splices(token.text()), token.trail())
                              : keep(token);
        kept->id = symbol_of(kept->text());
        if (annotate) annotate(*kept, static_cast<std::size_t>(token.start - whole->start));
        if (kept->is_name()) kept->kind = kind_of_word(kept->id);
        tokens.push_back(kept);
    }
    return tokens;
}

Token* TokenStore::respell(const Token& model, std::string_view lead, std::string_view text,
                           std::string_view trail) {
    auto* bytes = static_cast<char*>(memory_.allocate(lead.size() + text.size() + trail.size() + 1, 1));
    Token* token = keep(model);
    char* start = std::copy(lead.begin(), lead.end(), bytes);
    std::copy(trail.begin(), trail.end(), std::copy(text.begin(), text.end(), start));
    token->start = start;
    token->lead_size = static_cast<std::uint32_t>(lead.size());
    token->size = static_cast<std::uint32_t>(text.size());
    token->trail_size = static_cast<std::uint32_t>(trail.size());
    return token;
}

std::string_view own_comment(std::string_view lead) {
    std::size_t begin = 0;
    for (std::size_t at = 0; at < lead.size();) {
        at = std::min(lead.find_first_not_of(" \t", at), lead.size());
        const bool ends_block =
            lead.substr(at).starts_with('\n') || lead.substr(at).starts_with("// clang-format");
        while (at < lead.size() && lead[at] != '\n' && !lead.substr(at).starts_with("//"))
            at = lead.substr(at).starts_with("/*") ? std::min(lead.find("*/", at + 2), lead.size()) + 2
                                                   : at + 1;
        at = std::min(lead.find('\n', at), lead.size()) + 1;
        if (ends_block) begin = std::min(at, lead.size());
    }
    return lead.substr(begin);
}

bool would_fuse(char last, char first) {
    if (is_word_character(last)) return is_word_character(first);
    const char pair[] = {last, first};
    return is_operator({pair, 2}) || (last == '/' && (first == '/' || first == '*'));
}

std::string spell(TokenSpan tokens) {
    std::string text;
    const char* last_end = nullptr;
    for (const Token* token : tokens) {
        if (!text.empty() && token->start != last_end &&
            (token->lead_size > 0 || would_fuse(text.back(), *token->start)))
            text += ' ';
        text += token->text();
        last_end = token->start + token->size;
    }
    return text;
}

}  // namespace warptune
