#include "tuner/problem/recorded_number.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace warptune::recorded_file {
namespace {

// The last four are the no-break, thin and narrow no-break spaces, and the typographer's apostrophe.
constexpr std::array<std::string_view, 8> thousands_separators{
    ",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\x89", "\xE2\x80\xAF", "\xE2\x80\x99"};

std::string_view take_digits(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
}

// The number, if the cell is one with that decimal mark.
std::optional<std::string> read_with(std::string_view cell, char decimal_mark) {
    std::string plain = cell.starts_with('-') ? "-" : "";
    if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
    const std::string_view leading = take_digits(cell);
    plain += leading;
    const auto* separator = std::ranges::find_if(thousands_separators, [&](std::string_view each) {
        return each.front() != decimal_mark && cell.starts_with(each);
    });
    if (separator != thousands_separators.end()) {
        if (leading.empty() || leading.size() > 3 || leading.front() == '0') return std::nullopt;
        for (bool is_last = false; !is_last;) {
            cell.remove_prefix(separator->size());
            const std::string_view group = take_digits(cell);
            is_last = !cell.starts_with(*separator);
            // India groups all but the last three digits in twos.
            if (group.size() != 3 && (is_last || group.size() != 2)) return std::nullopt;
            plain += group;
        }
    }
    if (cell.starts_with(decimal_mark)) {
        plain += '.';
        cell.remove_prefix(1);
    }
    plain += cell;
    double number = 0;
    const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
    return error == std::errc() && end == plain.data() + plain.size() ? std::optional(plain) : std::nullopt;
}

}  // namespace

void NumberStyle::learn_from(std::string_view cell) {
    const auto with_point = read_with(cell, '.');
    const auto with_comma = read_with(cell, ',');
    decimal_point = decimal_point || (with_point && !with_comma);
    decimal_comma = decimal_comma || (with_comma && !with_point);
    unmarked = unmarked || (with_point && with_point == with_comma);
}

std::optional<char> NumberStyle::decimal_mark() const {
    if (decimal_point == decimal_comma) return std::nullopt;
    return decimal_point ? '.' : ',';
}

std::optional<char> ambiguous_mark(std::string_view cell) {
    const std::size_t at = cell.find_first_of(".,");
    if (at == std::string_view::npos || !read_with(cell, '.') || !read_with(cell, ',')) return std::nullopt;
    return cell[at];
}

std::optional<std::string> plain_number(std::string_view cell, char decimal_mark) {
    if (auto plain = read_with(cell, decimal_mark)) return plain;
    return read_with(cell, decimal_mark == '.' ? ',' : '.');
}

}  // namespace warptune::recorded_file
