#include "core/lasting_symbol.hpp"

#include <charconv>

namespace warptune {
namespace {

// Zero if there is none.
std::size_t number_at(std::string_view text, std::size_t at, std::size_t most_digits = 4) {
    std::size_t number = 0;
    text = text.substr(std::min(at, text.size()), most_digits);
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

// A scope is its length, the prefix, eight digits of hash, the file's name with its own length, and a tail:
// 33_GLOBAL__N__a45e7efc_4_a_cu__Z1ff. A digit before the length can be the end of another name.
void replace_scopes(std::string& text, std::string_view prefix, std::string_view fixed) {
    for (std::size_t at = 3; (at = text.find(prefix, at)) != std::string::npos; at++) {
        const std::size_t file_length = number_at(text, at + prefix.size() + 9);
        const std::size_t least = prefix.size() + 9 + file_length;
        const std::size_t digits = number_at(text, at - 2, 2) >= least ? 2 : 3;
        const std::size_t length = number_at(text, at - digits, digits);
        if (file_length > 0 && length >= least && length <= text.size() - at)
            text.replace(at - digits, digits + length, fixed);
    }
}

}  // namespace

std::string lasting_symbol(std::string_view text) {
    std::string lasting(text);
    replace_scopes(lasting, "_GLOBAL__N__", "12_GLOBAL__N_1");
    replace_scopes(lasting, "_INTERNAL_", "10_INTERNAL_");
    // With -rdc, a static kernel has the same in front: __nv_static_22__a45e7efc_4_a_cu__Z1ff__Z2stPf.
    constexpr std::string_view prefix = "__nv_static_";
    for (std::size_t at = 0; (at = lasting.find(prefix, at)) != std::string::npos; at++)
        if (const std::size_t length = number_at(lasting, at + prefix.size()); length > 0)
            lasting.erase(at, prefix.size() + std::to_string(length).size() + length + 2);
    return lasting;
}

}  // namespace warptune
