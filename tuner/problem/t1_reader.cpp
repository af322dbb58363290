#include "tuner/problem/t1_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/suggest.hpp"

namespace warptune::t1 {

void Translation::note(const Node& entry, std::string_view message) {
    result.notes.push_back(fmt::format("{}: {}", entry.where, message));
}

void Translation::expect_keys(const Node& table, const Keys& known) {
    Keys absent = known;
    std::erase_if(absent, [&](const std::string& key) { return table.find(key) != nullptr; });
    for (const Node& entry : table.table()) {
        if (std::ranges::find(known, entry.key) != known.end()) continue;
        const std::string advice = did_you_mean(entry.key, absent);
        if (!advice.empty()) entry.fail(fmt::format("unknown key '{}'{}", entry.key, advice));
        note(entry, fmt::format("'{}' is not used", entry.key));
    }
}

Expression Translation::resolve(const Node& entry) const {
    const Expression written = entry.expression();
    const std::set<std::string> names = free_names(written.root());
    Expression::Replacements known;
    for (const std::string& name : names)
        if (constants.contains(name) && std::ranges::find(params, name, &Knob::name) == params.end())
            known[name] = Expression(constants.at(name));
    if (problem_size.empty() || !names.contains("ProblemSize")) return written.replace(known);

    Keys extents;
    for (const Expression& extent : problem_size) extents.push_back(extent.text());
    // A ProblemSize that is one number is written with an index or without.
    const bool indexed = extents.size() > 1 || written.text().find("ProblemSize[") != std::string::npos;
    known["ProblemSize"] = indexed
                               ? Expression::parse(fmt::format("[{}]", fmt::join(extents, ", ")), entry.where)
                               : problem_size.front();
    return written.replace(known);
}

std::string choice(const Node& table, std::string_view key, const Keys& choices, std::string otherwise) {
    const Node* entry = table.find(key);
    if (!entry) return otherwise;
    if (std::ranges::find(choices, entry->string()) == choices.end())
        entry->fail(fmt::format("the {} {} is not supported; the choices are: {}", key, entry->value.brief(),
                                fmt::join(choices, ", ")));
    return entry->string();
}

std::vector<Node> items(const Node& table, std::string_view key) {
    const Node* entry = table.find(key);
    if (!entry) return {};
    return entry->kind == Node::Kind::list ? entry->children : std::vector{*entry};
}

Node list_node(const std::string& key, const std::string& where, const Value::List& values) {
    Node list{.kind = Node::Kind::list, .key = key, .where = where};
    for (const Value& value : values) list.children.push_back(value_node(key, value, where));
    return list;
}

}  // namespace warptune::t1
