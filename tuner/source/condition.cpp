#include "tuner/source/condition.hpp"

#include <fmt/format.h>

#include <charconv>

#include "core/input_error.hpp"

namespace warptune {
namespace {

constexpr int max_condition_depth = 256;

struct Integer {
    std::uint64_t bits = 0;
    bool is_unsigned = false;

    std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
};

Integer truth(bool value) {
    return {value ? 1U : 0U};
}

Symbol primary_spelling(Symbol id) {
    switch (id) {
        case "and"_id: return "&&"_id;
        case "or"_id: return "||"_id;
        case "not"_id: return "!"_id;
        case "not_eq"_id: return "!="_id;
        case "bitand"_id: return "&"_id;
        case "bitor"_id: return "|"_id;
        case "xor"_id: return "^"_id;
        case "compl"_id: return "~"_id;
        default: return id;
    }
}

int binding_strength(Symbol id) {
    switch (id) {
        case "*"_id:
        case "/"_id:
        case "%"_id: return 10;
        case "+"_id:
        case "-"_id: return 9;
        case "<<"_id:
        case ">>"_id: return 8;
        case "<"_id:
        case ">"_id:
        case "<="_id:
        case ">="_id: return 7;
        case "=="_id:
        case "!="_id: return 6;
        case "&"_id: return 5;
        case "^"_id: return 4;
        case "|"_id: return 3;
        case "&&"_id: return 2;
        case "||"_id: return 1;
        default: return 0;
    }
}

Integer shift(Integer value, Integer count, bool left) {
    if (!count.is_unsigned && count.as_signed() < 0) return shift(value, {0 - count.bits, true}, !left);
    const bool negative = !value.is_unsigned && value.as_signed() < 0;
    if (count.bits >= 64) return {negative && !left ? ~std::uint64_t{0} : 0, value.is_unsigned};
    if (left) return {value.bits << count.bits, value.is_unsigned};
    return {negative ? ~(~value.bits >> count.bits) : value.bits >> count.bits, value.is_unsigned};
}

Integer divide(Integer a, Integer b, bool remainder) {
    if (b.bits == 0) return {0, a.is_unsigned || b.is_unsigned};
    if (a.is_unsigned || b.is_unsigned) return {remainder ? a.bits % b.bits : a.bits / b.bits, true};
    if (b.as_signed() == -1) return {remainder ? 0 : 0 - a.bits};  // the least value would trap
    return {static_cast<std::uint64_t>(remainder ? a.as_signed() % b.as_signed()
                                                 : a.as_signed() / b.as_signed())};
}

Integer apply_binary(Symbol id, Integer a, Integer b) {
    const bool is_unsigned = a.is_unsigned || b.is_unsigned;
    const bool less = is_unsigned ? a.bits < b.bits : a.as_signed() < b.as_signed();
    const bool equal = a.bits == b.bits;
    switch (id) {
        case "*"_id: return {a.bits * b.bits, is_unsigned};
        case "/"_id: return divide(a, b, false);
        case "%"_id: return divide(a, b, true);
        case "+"_id: return {a.bits + b.bits, is_unsigned};
        case "-"_id: return {a.bits - b.bits, is_unsigned};
        case "<<"_id: return shift(a, b, true);
        case ">>"_id: return shift(a, b, false);
        case "<"_id: return truth(less);
        case ">"_id: return truth(!less && !equal);
        case "<="_id: return truth(less || equal);
        case ">="_id: return truth(!less);
        case "=="_id: return truth(equal);
        case "!="_id: return truth(!equal);
        case "&"_id: return {a.bits & b.bits, is_unsigned};
        case "^"_id: return {a.bits ^ b.bits, is_unsigned};
        case "|"_id: return {a.bits | b.bits, is_unsigned};
        case "&&"_id: return truth(a.bits != 0 && b.bits != 0);
        default: return truth(a.bits != 0 || b.bits != 0);
    }
}

// `live` is false in the operands that short circuits skip, where dividing by zero is no error.
class ConditionParser {
public:
    ConditionParser(TokenSpan tokens, const ConditionQueries& queries, SourcePlace place)
        : tokens_(tokens), queries_(queries), place_(place) {}

    bool evaluate() {
        const Integer value = choice(true, 0);
        if (at_ < tokens_.size()) fail(fmt::format("'{}' is out of place", tokens_[at_]->text()));
        return value.bits != 0;
    }

private:
    [[noreturn]] void fail(std::string_view why) const {
        constexpr std::size_t shown = 120;
        throw InputError(fmt::format("{}: cannot evaluate '#if {}': {}", place_.text(),
                                     spell(tokens_).substr(0, shown), why));
    }
    Symbol peek() const { return at_ < tokens_.size() ? primary_spelling(tokens_[at_]->id) : 0; }
    bool accept(Symbol id) {
        if (peek() != id) return false;
        at_++;
        return true;
    }
    void expect(std::string_view text) {
        if (!accept(symbol_of(text))) fail(fmt::format("a '{}' is missing", text));
    }
    const Token& take() {
        if (at_ == tokens_.size()) fail("a value is missing");
        return *tokens_[at_++];
    }

    Integer choice(bool live, int depth) {
        const Integer test = binary(1, live, depth);
        if (!accept("?"_id)) return test;
        const Integer yes = choice(live && test.bits != 0, depth + 1);
        expect(":");
        const Integer no = choice(live && test.bits == 0, depth + 1);
        return {test.bits != 0 ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
    }

    Integer binary(int weakest, bool live, int depth) {
        Integer left = unary(live, depth);
        for (Symbol id = peek(); binding_strength(id) >= weakest; id = peek()) {
            at_++;
            const bool decided = id == (left.bits != 0 ? "||"_id : "&&"_id);
            const Integer right = binary(binding_strength(id) + 1, live && !decided, depth);
            if (live && right.bits == 0 && (id == "/"_id || id == "%"_id)) fail("it divides by zero");
            left = apply_binary(id, left, right);
        }
        return left;
    }

    Integer unary(bool live, int depth) {
        if (depth > max_condition_depth) fail(fmt::format("it nests more than {} deep", max_condition_depth));
        const Token& token = take();
        switch (primary_spelling(token.id)) {
            case "+"_id: return unary(live, depth + 1);
            case "-"_id: return apply_binary("-"_id, {}, unary(live, depth + 1));
            case "~"_id: return apply_binary("^"_id, {~std::uint64_t{0}}, unary(live, depth + 1));
            case "!"_id: return truth(unary(live, depth + 1).bits == 0);
            case "true"_id: return truth(true);
            case "defined"_id: return defined();
            case "__has_include"_id: return truth(queries_.has_include(parenthesized()));
            case "("_id: {
                const Integer value = choice(live, depth + 1);
                expect(")");
                return value;
            }
            default: break;
        }
        if (token.kind == TokenKind::number) return number(token.text());
        if (token.text().ends_with('\'') && token.kind == TokenKind::literal) return character(token.text());
        if (!token.is_word()) fail(fmt::format("'{}' is not an integer", token.text()));
        if (peek() != "("_id) return {};
        const std::size_t first = at_ - 1;
        parenthesized();  // anything else is a macro of a header that was not found
        return truth(token.text().starts_with("__has_") &&
                     queries_.has_feature(tokens_.subspan(first, at_ - first)));
    }

    Integer defined() {
        const bool enclosed = accept("("_id);
        const Token& name = take();
        if (!name.is_word()) fail("'defined' needs a name");
        if (enclosed) expect(")");
        return truth(queries_.is_defined(name));
    }

    TokenSpan parenthesized() {
        expect("(");
        const std::size_t first = at_;
        for (int depth = 1; depth > 0;) {
            const Symbol id = take().id;
            depth += (id == "("_id) - (id == ")"_id);
        }
        return tokens_.subspan(first, at_ - 1 - first);
    }

    Integer number(std::string_view written) const {
        std::string text(written);
        std::erase(text, '\'');
        const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
        const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
        std::uint64_t bits = 0;
        const auto [end, error] = std::from_chars(text.data() + (base == 16 || base == 2 ? 2 : 0),
                                                  text.data() + text.size(), bits, base);
        const std::string_view suffix(end);
        if (error != std::errc{} || suffix.find_first_not_of("uUlL") != std::string_view::npos)
            fail(fmt::format("'{}' is not a 64-bit integer", written));
        return {bits, suffix.find_first_of("uU") != std::string_view::npos || Integer{bits}.as_signed() < 0};
    }

    Integer character(std::string_view text) const {
        text = text.substr(text.find('\'') + 1);
        text.remove_suffix(1);
        if (text.empty()) fail("'' is not a character");
        std::uint64_t bits = 0;
        if (text[0] != '\\') {
            for (const char c : text) bits = bits << 8 | static_cast<unsigned char>(c);
            return {bits};
        }
        const bool hex = text[1] == 'x';
        if (std::from_chars(text.data() + (hex ? 2 : 1), text.data() + text.size(), bits, hex ? 16 : 8).ec ==
            std::errc{})
            return {bits};
        const std::size_t control = std::string_view("abtnvfr").find(text[1]);
        return {control == std::string_view::npos ? static_cast<unsigned char>(text[1]) : '\a' + control};
    }

    TokenSpan tokens_;
    const ConditionQueries& queries_;
    SourcePlace place_;
    std::size_t at_ = 0;
};

}  // namespace

bool evaluate_condition(TokenSpan tokens, const ConditionQueries& queries, SourcePlace place) {
    return ConditionParser(tokens, queries, place).evaluate();
}

}  // namespace warptune
