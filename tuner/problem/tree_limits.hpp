// How large a tree a TOML or JSON file may describe.
#pragma once

#include <fmt/format.h>

#include "tuner/problem/node.hpp"

namespace warptune {

inline constexpr std::size_t max_tree_file_bytes = std::size_t{1} << 20;
inline constexpr std::size_t max_tree_depth = 64;
inline constexpr std::size_t max_key_bytes = 256;  // each item of a list has a copy
// Keys are found by searching, and much is checked against all that came before it.
inline constexpr std::size_t max_table_keys = 4096;
inline constexpr std::size_t max_list_items = 10'000;

inline void add_within_limits(Node& parent, Node child) {
    if (parent.kind == Node::Kind::list && parent.children.size() == max_list_items)
        child.fail(fmt::format("'{}' has over {} items", parent.key, max_list_items));
    if (parent.kind == Node::Kind::table && parent.children.size() == max_table_keys)
        child.fail(fmt::format("a table has over {} keys", max_table_keys));
    parent.children.push_back(std::move(child));
}

}  // namespace warptune
