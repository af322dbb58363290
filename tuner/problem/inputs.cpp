#include "tuner/problem/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text_file.hpp"

namespace warptune {
namespace {

// `name` is "table", or "view.data" for a field.
Node* find_nested(Node& table, std::string_view name) {
    for (Node& child : table.children) {
        if (child.key == name) return &child;
        if (child.kind == Node::Kind::table && name.starts_with(child.key + "."))
            return find_nested(child, name.substr(child.key.size() + 1));
    }
    return nullptr;
}

void replace_contents(const Node& replacement, Problem& problem) {
    Node* buffer = find_nested(problem.args, replacement.key);
    if (!buffer) buffer = find_nested(problem.symbols, replacement.key);
    if (!buffer) buffer = find_nested(problem.regions, replacement.key);
    if (!buffer || buffer->kind != Node::Kind::table) {
        std::vector<std::string> buffers;
        for (const Node& entry : problem.args.children)
            if (entry.kind == Node::Kind::table) buffers.push_back(entry.key);
        replacement.fail(fmt::format("there is no buffer '{}' (there are: {}){}", replacement.key,
                                     fmt::join(buffers, ", "), did_you_mean(replacement.key, buffers)));
    }
    replacement.allow_only({"fill", "file"});
    buffer->erase("fill");
    buffer->erase("file");
    for (const Node& contents : replacement.children) buffer->set(contents);
}

void choose_input(const Node& root, const std::string& chosen, Problem& problem) {
    const Node* own_name = root.find("input");
    problem.input = own_name ? own_name->string() : "default";
    problem.inputs = {problem.input};
    const Node* others = root.find("inputs");
    if (others)
        for (const Node& entry : others->table()) problem.inputs.push_back(entry.key);

    if (!chosen.empty()) problem.input = chosen;
    if (std::ranges::find(problem.inputs, problem.input) == problem.inputs.end())
        throw InputError(fmt::format("--input: {} has no input '{}' (it has: {}){}", root.where, chosen,
                                     fmt::join(problem.inputs, ", "), did_you_mean(chosen, problem.inputs)));
    if (const Node* input = others ? others->find(problem.input) : nullptr)
        for (const Node& replacement : input->table()) replace_contents(replacement, problem);
}

void make_files_absolute(Node& table, const std::filesystem::path& folder) {
    for (Node& child : table.children) {
        const Node* file = child.kind == Node::Kind::table ? child.find("file") : nullptr;
        if (file && file->kind == Node::Kind::value && file->value.is_string())
            child.set(value_node("file", std::filesystem::absolute(written_path(*file, folder)).string(),
                                 file->where));
        make_files_absolute(child, folder);
    }
}

Node table_or_empty(const Node& root, const std::string& key) {
    const Node* entry = root.find(key);
    if (!entry) return {.key = key, .where = root.where};
    entry->table();
    return *entry;
}

}  // namespace

std::filesystem::path written_path(const Node& entry, const std::filesystem::path& folder) {
    std::string text = entry.string();
    std::error_code ignored;
    if (!std::filesystem::exists(folder / text, ignored)) std::ranges::replace(text, '\\', '/');
    return folder / text;
}

std::filesystem::path existing_file(const Node& entry, const std::filesystem::path& folder) {
    std::filesystem::path file = written_path(entry, folder);
    if (!text_file_exists(file))
        entry.fail(fmt::format("there is no file {}; '{}' is relative to the problem file", file.string(),
                               entry.key));
    return file;
}

void read_inputs(const Node& root, const ProblemOptions& options, Problem& problem) {
    problem.args = table_or_empty(root, "args");
    problem.symbols = table_or_empty(root, "symbols");
    problem.regions = table_or_empty(root, "regions");
    choose_input(root, options.input, problem);
    make_files_absolute(problem.args, problem.file.parent_path());
    make_files_absolute(problem.symbols, problem.file.parent_path());
    make_files_absolute(problem.regions, problem.file.parent_path());

    for (const auto& [name, file] : options.data) {
        Node replacement{.key = name, .where = "--data"};
        replacement.set(value_node("file", std::filesystem::absolute(file).string(), "--data"));
        replace_contents(replacement, problem);
        problem.input = "file";
    }
}

}  // namespace warptune
