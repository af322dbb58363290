#include "search/find_config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_listed_choices = 40;

std::string choices_text(std::vector<std::string> choices) {
    if (choices.empty()) return "none";
    if (choices.size() > most_listed_choices) {
        choices.erase(choices.begin() + most_listed_choices, choices.end() - 1);
        choices[most_listed_choices - 1] = "...";
    }
    return fmt::to_string(fmt::join(choices, ", "));
}

bool spells(const std::string& text, const Value& value) {
    if (value.is_bool()) return lower_case(text) == lower_case(value.text());
    if (value.is_float()) return parse_number<double>(text) == value.as_float();
    return text == value.text();
}

std::size_t knob_index(const std::vector<Knob>& knobs, const std::string& name) {
    std::vector<std::string> names;
    for (const Knob& knob : knobs) {
        if (knob.name == name) return names.size();
        names.push_back(knob.name);
    }
    throw InputError(fmt::format("there is no knob '{}' (the problem has: {}){}", name, choices_text(names),
                                 did_you_mean(name, names)));
}

std::uint16_t value_index(const Knob& knob, const std::string& text) {
    std::vector<std::string> choices;
    for (const Value& value : knob.values) {
        if (spells(text, value)) return static_cast<std::uint16_t>(choices.size());
        choices.push_back(value.text());
    }
    throw InputError(
        fmt::format("{} cannot be '{}' (it can be: {})", knob.name, text, choices_text(choices)));
}

}  // namespace

Config find_config(const Space& space, const std::map<std::string, std::string>& settings) {
    const std::vector<Knob>& knobs = space.knobs();
    Config config(knobs.size(), 0);
    for (const auto& [name, text] : settings) {
        const std::size_t knob = knob_index(knobs, name);
        config[knob] = value_index(knobs[knob], text);
    }
    if (space.contains(config)) return config;

    const std::optional<Expression> broken = space.broken_constraint(config);
    if (!broken) throw InputError(fmt::format("{} is not among the configurations", space.describe(config)));
    const Scope values = space.values(config);
    std::vector<std::string> culprits;
    for (const std::string& name : broken->names())
        culprits.push_back(fmt::format("{}={}{}", name, values.at(name).text(),
                                       settings.contains(name) ? "" : " (by default)"));
    if (culprits.empty()) culprits.emplace_back("every configuration");
    throw InputError(fmt::format("a constraint rules out {}: {}", fmt::join(culprits, ", "), broken->text()));
}

}  // namespace warptune
