// The only file that knows toml++.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "tuner/problem/node.hpp"
#include "tuner/problem/toml_library.hpp"
#include "tuner/problem/tree_limits.hpp"

namespace warptune {
namespace {

static_assert(TOML_MAX_NESTED_VALUES == max_tree_depth);

Node to_node(const toml::node& node, std::string_view key, const std::string& file, std::size_t depth) {
    Node entry{.key = std::string(key), .where = fmt::format("{}:{}", file, node.source().begin.line)};
    if (key.size() > max_key_bytes) entry.fail(fmt::format("a key is over {} bytes long", max_key_bytes));
    if (depth > max_tree_depth) entry.fail(fmt::format("tables and lists nest over {} deep", max_tree_depth));
    if (const toml::table* table = node.as_table()) {
        // toml++ sorts keys by name, and the order of params matters.
        std::vector<std::pair<const toml::key*, const toml::node*>> members;
        for (const auto& [name, child] : *table) members.emplace_back(&name, &child);
        std::ranges::stable_sort(members, [](const auto& a, const auto& b) {
            return a.first->source().begin < b.first->source().begin;
        });
        for (const auto& [name, child] : members)
            add_within_limits(entry, to_node(*child, name->str(), file, depth + 1));
        return entry;
    }
    if (const toml::array* items = node.as_array()) {
        entry.kind = Node::Kind::list;
        for (const toml::node& item : *items) add_within_limits(entry, to_node(item, key, file, depth + 1));
        return entry;
    }
    entry.kind = Node::Kind::value;
    if (const auto* text = node.as_string())
        entry.value = text->get();
    else if (const auto* integer = node.as_integer())
        entry.value = integer->get();
    else if (const auto* flag = node.as_boolean())
        entry.value = flag->get();
    else if (const auto* real = node.as_floating_point(); real && std::isfinite(real->get()))
        entry.value = real->get();
    else
        entry.fail(fmt::format("'{}' must be a finite number, a boolean or text", key));
    return entry;
}

// The length of the string that `text` starts with, quotes included.
std::size_t toml_string_length(std::string_view text) {
    const std::string quotes(text.starts_with(std::string(3, text[0])) ? 3 : 1, text[0]);
    std::size_t end = quotes.size();
    while (end < text.size() && !text.substr(end).starts_with(quotes))
        end += text[0] == '"' && text[end] == '\\' ? 2 : 1;
    // A string in triple quotes may end with quotes of its own.
    return std::min(text.size(), quotes.size() == 3 ? text.find_first_not_of(text[0], end) : end + 1);
}

// toml++ limits the nesting of values but not that of dotted keys, which it walks recursively.
void refuse_deep_keys(std::string_view text, const std::string& file) {
    std::size_t parts = 1;
    for (std::size_t at = 0; at < text.size();) {
        const char c = text[at];
        if (c == '\n' || c == ',' || c == '=') parts = 1;
        if (c == '.' && ++parts > max_tree_depth)
            throw InputError(fmt::format("{}:{}: a key has over {} dotted parts", file, line_at(text, at),
                                         max_tree_depth));
        if (c == '#')
            at = text.find('\n', at);
        else
            at += c == '"' || c == '\'' ? toml_string_length(text.substr(at)) : 1;
    }
}

}  // namespace

Node read_toml(const std::filesystem::path& file) {
    const std::string text = read_text_file(file, max_tree_file_bytes);
    refuse_deep_keys(text, file.string());
    try {
        Node root = to_node(toml::parse(text), "", file.string(), 0);
        root.where = file.string();
        return root;
    } catch (const toml::parse_error& error) {
        throw InputError(fmt::format("{}:{}: not valid TOML: {}", file.string(), error.source().begin.line,
                                     error.description()));
    }
}

}  // namespace warptune
