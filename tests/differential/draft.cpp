#include "tests/differential/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace warptune::differential {
namespace {

// None has padding, which a copy may or may not take along.
const std::vector<Element>& elements() {
    static const std::vector<Element> all{
        {"unsigned char", 1, 1, "@", "static_cast<unsigned char>(@ >> 7)"},
        {"signed char", 1, 1, "@", "static_cast<signed char>(@ >> 3)"},
        {"short", 2, 2, "@", "static_cast<short>(@ >> 5)"},
        {"Rgb", 3, 1, "@.r + @.g * 3u + @.b * 700u", "make_rgb(@)"},
        {"int", 4, 4, "@", "static_cast<int>(@)"},
        {"unsigned", 4, 4, "@", "@"},
        {"uchar4", 4, 4, "@.x + @.w * 300u", "make_uchar4(@, @ >> 8, @ >> 16, @ >> 24)"},
        {"short3", 6, 2, "@.x + @.y * 5u + @.z * 9u", "make_short3(@, @ >> 8, @ >> 16)"},
        {"long long", 8, 8, "static_cast<unsigned>(@ >> 19)", "static_cast<int>(@) * 100003LL"},
        {"uint2", 8, 8, "@.x ^ @.y * 3u", "make_uint2(@, ~@)"},
        {"Record", 12, 4, "@.key + @.low * 3u + @.high * 5u + @.count", "make_record(@)"},
        {"uint4", 16, 16, "@.x + @.y * 3u + @.z * 5u + @.w * 7u", "make_uint4(@, @ + 1, @ * 3, ~@)"},
    };
    return all;
}

}  // namespace

Draft::Draft(std::uint64_t seed)
    : dice(seed), kernel{.seed = seed}, favourite_(random_item(dice.engine, elements())) {}

std::string Draft::named(std::string text) const {
    return replace_all(std::move(text), "$", std::to_string(part));
}

std::string Draft::count() const {
    return fmt::format("({})", fmt::join(kernel.frame.shape, " * "));
}

void Draft::add(Number number, const std::string& type) {
    number.name = named(number.name);
    number.argument = type.empty() ? named(number.argument) : number.name;
    if (!type.empty()) add_parameter(type + " " + number.name);
    kernel.numbers.push_back(std::move(number));
}

void Draft::add(Array array) {
    for (std::string* text : {&array.name, &array.limit, &array.run, &array.needed_if}) *text = named(*text);
    for (std::string& dimension : array.shape) dimension = named(dimension);
    if (array.name.find('.') == std::string::npos) {
        array.restricted = dice.percent(6);
        const bool is_const = !array.written && dice.percent(70);
        add_parameter(fmt::format("{}{}* {}{}", is_const ? "const " : "", array.element.type,
                                  array.restricted ? "__restrict__ " : "", array.name));
    }
    kernel.arrays.push_back(std::move(array));
}

Element Draft::draw_element() {
    return dice.percent(55) ? favourite_ : random_item(dice.engine, elements());
}

std::string Draft::fold(const Element& element, const std::string& place) {
    if (dice.percent(50))
        return fmt::format("acc = acc * 31u + ({});", replace_all(element.folded, "@", place));
    return fmt::format("{{ const {} item = {}; acc = acc * 31u + ({}); }}", element.type, place,
                       replace_all(element.folded, "@", "item"));
}

std::string replace_all(std::string text, std::string_view what, std::string_view with) {
    for (std::size_t at = 0; (at = text.find(what, at)) != std::string::npos; at += with.size())
        text.replace(at, what.size(), with);
    return text;
}

}  // namespace warptune::differential
