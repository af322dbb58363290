// The parts that turn a T1 file's tree into a problem file's, and what they share.
#pragma once

#include "core/expression/evaluate.hpp"
#include "tuner/problem/t1_file.hpp"

namespace warptune::t1 {

using Keys = std::vector<std::string>;

struct Translation {
    T1File result;
    Scope constants;                       // BenchmarkConfig
    std::vector<Expression> problem_size;  // by axis
    std::vector<Knob> params;
    std::vector<Expression> local_bytes;  // of the Local arguments
    Work work;                            // of all the params' values

    void note(const Node& entry, std::string_view message);
    // Notes every key but these as unused, and refuses one that looks like a misspelling of them.
    void expect_keys(const Node& table, const Keys& known);
    // With the constants and ProblemSize filled in, so that only params are left.
    Expression resolve(const Node& entry) const;
};

// The entry's text, which must be one of `choices`. `otherwise` if there is no such key.
std::string choice(const Node& table, std::string_view key, const Keys& choices, std::string otherwise);
// A list's items, or the entry alone, or none if there is no such key.
std::vector<Node> items(const Node& table, std::string_view key);
Node list_node(const std::string& key, const std::string& where, const Value::List& values);

// Each adds its keys to the result's root.
void read_space(const Node& space, Translation& translation);
void read_arguments(const Node& kernel, Translation& translation);

}  // namespace warptune::t1
