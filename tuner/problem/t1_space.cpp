// A T1 file's ConfigurationSpace: params, conditions, and which configuration is the original.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "tuner/problem/t1_reader.hpp"

namespace warptune::t1 {
namespace {

constexpr std::size_t most_listed = 1'000'000;

Value::List written_values(const Node& entry, Translation& translation) {
    Value::List values;
    if (entry.kind == Node::Kind::list) {
        for (const Node& item : entry.children) {
            if (item.kind != Node::Kind::value) item.fail("'Values' must be a flat list");
            values.push_back(item.value);
        }
        return values;
    }
    const Value value = evaluate_within(translation.work, translation.resolve(entry), {});
    return value.is_list() ? value.as_list() : Value::List{value};
}

Knob read_parameter(const Node& entry, Translation& translation) {
    translation.expect_keys(entry, {"Name", "Type", "Values", "Default"});
    const std::string type = choice(entry, "Type", {"int", "uint", "float", "double", "bool", "string"}, "");
    Knob param{.name = entry.at("Name").string()};
    if (!is_identifier(param.name))
        entry.fail(fmt::format("{} cannot be a macro's name: use letters, digits and underscores",
                               Value(param.name).brief()));
    if (std::ranges::find(translation.params, param.name, &Knob::name) != translation.params.end())
        entry.fail(fmt::format("there are two parameters named '{}'", param.name));
    const Node& given = entry.at("Values");
    std::set<std::string> seen;
    for (const Value& value : written_values(given, translation)) {
        if (value.is_list() || (value.is_string() && !type.empty() && type != "string"))
            given.fail(
                fmt::format("'{}' has the Type '{}' and the value {}", param.name, type, value.brief()));
        // Python's true division makes 8.0 where an integer was meant.
        const bool whole = type.ends_with("int") && value.is_float() && std::abs(value.as_float()) < 1e18 &&
                           value.as_float() == std::floor(value.as_float());
        const Value typed = whole ? Value(value.as_int()) : value;
        if (seen.insert(typed.text()).second) param.values.push_back(typed);
    }
    if (param.values.empty() || param.values.size() > max_param_values)
        given.fail(fmt::format("'{}' has {} values; it needs 1 to {}", param.name, param.values.size(),
                               max_param_values));
    return param;
}

std::uint16_t default_index(const Node& entry, const Knob& param, Translation& translation) {
    const std::vector<Node> given = items(entry, "Default");
    if (given.empty()) return 0;
    const Value& wanted = given.front().value;
    const auto found = std::ranges::find_if(
        param.values, [&](const Value& value) { return value == wanted || value.text() == wanted.text(); });
    if (found != param.values.end()) return static_cast<std::uint16_t>(found - param.values.begin());
    translation.note(given.front(), fmt::format("the Default of '{}' is not among its Values; taking {}",
                                                param.name, param.values.front().text()));
    return 0;
}

// Where the space is too large to list, any valid configuration has to do.
std::optional<Config> first_valid(const Space& space) {
    if (const Config first(space.knobs().size(), 0); space.contains(first)) return first;
    if (const auto all = space.list(most_listed))
        return all->empty() ? std::nullopt : std::optional(std::ranges::min(*all));
    std::mt19937_64 random(space.knobs().size());
    return space.sample(random);
}

Config original_config(const Node& entry, const Space& space, const Config& defaults,
                       Translation& translation) {
    if (space.contains(defaults)) return defaults;
    const std::optional<Config> valid = first_valid(space);
    if (!valid) entry.fail("no configuration meets the Conditions");
    translation.note(entry,
                     "the defaults break the Conditions, so the original is " + space.describe(*valid));
    return *valid;
}

}  // namespace

void read_space(const Node& space, Translation& translation) {
    translation.expect_keys(space, {"TuningParameters", "Conditions"});
    const std::vector<Node>& entries = space.at("TuningParameters").list();
    if (entries.size() > max_params) space.fail(fmt::format("over {} parameters", max_params));
    Config defaults;
    for (const Node& entry : entries) {
        translation.params.push_back(read_parameter(entry, translation));
        defaults.push_back(default_index(entry, translation.params.back(), translation));
    }

    Node constraints = list_node("constraints", space.where, {});
    for (const Node& condition : items(space, "Conditions")) {
        translation.expect_keys(condition, {"Expression", "Parameters"});
        const Node& test = condition.at("Expression");
        constraints.children.push_back(
            value_node("constraints", translation.resolve(test).text(), test.where));
    }
    const Config original =
        original_config(space, Space(translation.params, constraints.expressions()), defaults, translation);

    Node params{.key = "params", .where = space.where};
    for (std::size_t k = 0; k < entries.size(); k++) {
        Value::List values = translation.params[k].values;
        const auto chosen = values.begin() + original[k];
        std::rotate(values.begin(), chosen, chosen + 1);
        params.children.push_back(list_node(translation.params[k].name, entries[k].where, values));
    }
    translation.result.root.set(std::move(params));
    translation.result.root.set(std::move(constraints));
}

}  // namespace warptune::t1
