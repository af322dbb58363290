#include "core/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"

namespace warptune {
namespace {

[[noreturn]] void wrong_kind(const Value& value, std::string_view wanted) {
    throw InputError(fmt::format("expected {}, not {}", wanted, value.brief()));
}

// A long double holds every 64-bit integer on x86-64 and aarch64, so mixed comparisons are exact.
long double exactly(const Value& number) {
    return number.is_float() ? static_cast<long double>(number.as_float())
                             : static_cast<long double>(number.as_int());
}

std::string string_literal(const std::string& text) {
    std::string literal = "'";
    for (const char c : text) {
        switch (c) {
            case '\n': literal += "\\n"; break;
            case '\r': literal += "\\r"; break;
            case '\t': literal += "\\t"; break;
            case '\\':
            case '\'': literal += '\\'; [[fallthrough]];
            default: literal += c;
        }
    }
    return literal + "'";
}

}  // namespace

std::int64_t Value::as_int() const {
    if (const auto* integer = std::get_if<std::int64_t>(&held_)) return *integer;
    if (const auto* flag = std::get_if<bool>(&held_)) return *flag;
    const auto* real = std::get_if<double>(&held_);
    if (!real || std::floor(*real) != *real) wrong_kind(*this, "a whole number");
    if (*real < -0x1p63 || *real >= 0x1p63) wrong_kind(*this, "a number that fits in 64 bits");
    return static_cast<std::int64_t>(*real);
}

double Value::as_float() const {
    if (!is_number()) wrong_kind(*this, "a number");
    return is_float() ? std::get<double>(held_) : static_cast<double>(as_int());
}

const std::string& Value::as_string() const {
    if (!is_string()) wrong_kind(*this, "a string");
    return std::get<std::string>(held_);
}

const Value::List& Value::as_list() const {
    if (!is_list()) wrong_kind(*this, "a list");
    return *std::get<SharedList>(held_);
}

bool Value::truthy() const {
    if (is_string()) return !as_string().empty();
    if (is_list()) return !as_list().empty();
    return as_float() != 0;
}

std::string Value::text() const {
    if (is_string()) return as_string();
    if (is_bool()) return truthy() ? "True" : "False";
    if (is_int()) return std::to_string(as_int());
    if (is_list()) return repr();
    const std::string digits = fmt::format("{}", as_float());
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

std::string Value::repr() const {
    if (is_string()) return string_literal(as_string());
    if (is_float() && !std::isfinite(as_float())) return "float('" + text() + "')";
    if (!is_list()) return text();
    std::string items;
    for (const Value& item : as_list()) items += (items.empty() ? "" : ", ") + item.repr();
    return "[" + items + "]";
}

std::string Value::brief() const {
    constexpr std::size_t longest = 60;
    std::string whole = repr();
    // A zero byte would end the message, and other control characters would steer the terminal.
    std::ranges::replace_if(
        whole, [](unsigned char c) { return c < ' '; }, '?');
    if (whole.size() <= longest) return whole;
    std::size_t cut = longest;
    while (cut > 0 && (whole[cut] & 0xC0) == 0x80) cut--;  // not inside a UTF-8 character
    return whole.substr(0, cut) + "...";
}

bool operator==(const Value& a, const Value& b) {
    if (a.is_int() && b.is_int()) return a.as_int() == b.as_int();
    if (a.is_number() && b.is_number()) return exactly(a) == exactly(b);
    if (a.is_string() && b.is_string()) return a.as_string() == b.as_string();
    return a.is_list() && b.is_list() && a.as_list() == b.as_list();
}

bool less_than(const Value& a, const Value& b) {
    if (a.is_int() && b.is_int()) return a.as_int() < b.as_int();
    if (a.is_number() && b.is_number()) return exactly(a) < exactly(b);
    if (a.is_string() && b.is_string()) return a.as_string() < b.as_string();
    if (!a.is_list() || !b.is_list()) {
        throw InputError(fmt::format("{} and {} have no order", a.brief(), b.brief()));
    }
    const Value::List& left = a.as_list();
    const Value::List& right = b.as_list();
    const auto [x, y] = std::mismatch(left.begin(), left.end(), right.begin(), right.end());
    return y != right.end() && (x == left.end() || less_than(*x, *y));
}

}  // namespace warptune
