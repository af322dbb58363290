#include "tuner/problem/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "core/expression/evaluate.hpp"
#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "tuner/problem/compiler_options.hpp"
#include "tuner/problem/inputs.hpp"

namespace warptune {
namespace {

using Names = std::vector<std::string>;

Names operator+(Names names, const Names& more) {
    names.insert(names.end(), more.begin(), more.end());
    return names;
}

const std::vector<Node>& optional_table(const Node& parent, std::string_view key) {
    static const std::vector<Node> none;
    const Node* entry = parent.find(key);
    return entry ? entry->table() : none;
}

Expression expression_of(const Node& entry, const Names& known) {
    Expression expression = entry.expression();
    require_names(expression, known);
    return expression;
}

std::optional<Expression> optional_expression(const Node& parent, std::string_view key, const Names& known) {
    const Node* entry = parent.find(key);
    if (!entry) return std::nullopt;
    return expression_of(*entry, known);
}

std::vector<Expression> optional_conditions(const Node& parent, std::string_view key, const Names& known) {
    const Node* entry = parent.find(key);
    if (!entry) return {};
    std::vector<Expression> conditions = entry->expressions();
    for (const Expression& condition : conditions) require_names(condition, known);
    return conditions;
}

void require_free_name(const Node& entry, const Names& taken) {
    if (!is_identifier(entry.key))
        entry.fail(fmt::format("'{}' is not a name: use letters, digits and underscores", entry.key));
    if (std::ranges::find(taken, entry.key) != taken.end())
        entry.fail(fmt::format("the name '{}' already has a meaning here; choose another", entry.key));
}

// A size may be an expression of those above it, and then follows an override of them.
Scope read_sizes(const Node& root, const Scope& overrides, Work& work) {
    Scope sizes;
    for (const Node& entry : optional_table(root, "sizes")) {
        require_free_name(entry, {"i", "arch"});
        const auto given = overrides.find(entry.key);
        const Value value = given != overrides.end()
                                ? given->second
                                : evaluate_within(work, expression_of(entry, names_of(sizes)), sizes);
        if (!value.is_int() && !(value.is_float() && std::isfinite(value.as_float())))
            entry.fail(fmt::format("size '{}' must be a finite number", entry.key));
        sizes[entry.key] = value;
    }
    for (const auto& [name, value] : overrides)
        if (!sizes.contains(name))
            throw InputError(
                fmt::format("--size: {} has no size '{}' (it has: {}){}", root.where, name,
                            sizes.empty() ? "none" : fmt::to_string(fmt::join(names_of(sizes), ", ")),
                            did_you_mean(name, names_of(sizes))));
    return sizes;
}

Knob read_param(const Node& entry, const Scope& sizes, Work& work) {
    Knob param{.name = entry.key};
    if (entry.kind == Node::Kind::list) {
        for (const Node& item : entry.children) {
            if (item.kind != Node::Kind::value) item.fail(fmt::format("'{}' must be a flat list", entry.key));
            param.values.push_back(item.value);
        }
    } else {
        const Value value = evaluate_within(work, expression_of(entry, names_of(sizes)), sizes);
        param.values = value.is_list() ? value.as_list() : Value::List{value};
    }
    if (param.values.empty() || param.values.size() > max_param_values)
        entry.fail(fmt::format("param '{}' has {} values; it needs 1 to {}", entry.key, param.values.size(),
                               max_param_values));
    std::set<std::string> seen;
    for (const Value& value : param.values) {
        if (value.is_list()) entry.fail(fmt::format("'{}' must be a flat list", entry.key));
        if (value.is_string() && !fits_in_macro(value.as_string()))
            entry.fail(
                fmt::format("a value of '{}' has a line break, a backslash or a comment in it", entry.key));
        if (!seen.insert(value.text()).second)
            entry.fail(fmt::format("param '{}' lists {} twice", entry.key, value.text()));
    }
    return param;
}

void read_dimensions(const Node& entry, const Names& known, std::array<Expression, 3>& into) {
    const std::vector<Expression> given = entry.expressions();
    if (given.empty() || given.size() > 3)
        entry.fail(fmt::format("'{}' has {} dimensions; it needs one to three", entry.key, given.size()));
    for (const Expression& dimension : given) require_names(dimension, known);
    std::ranges::copy(given, into.begin());
}

Launch read_launch(const Node& entry, const Names& known) {
    entry.allow_only({"grid", "block", "shared_bytes"});
    Launch launch;
    read_dimensions(entry.at("grid"), known, launch.grid);
    read_dimensions(entry.at("block"), known, launch.block);
    launch.shared_bytes = optional_expression(entry, "shared_bytes", known).value_or(Expression());
    return launch;
}

KernelSpec read_kernel(const Node& table, const std::filesystem::path& folder, const Names& known) {
    const Node& kernel = table.at("kernel");
    if (kernel.string().empty() || !fits_in_macro(kernel.string()) ||
        kernel.string().find_first_of(";{}#\"") != std::string::npos)
        kernel.fail("'kernel' must be a C++ name, such as \"dsp::energy<float, 3>\"");
    return {.source = existing_file(table.at("source"), folder),
            .kernel = kernel.string(),
            .launch = read_launch(table.at("launch"), known)};
}

LayoutSpec read_layout(const Node& entry, const Names& sizes, const Names& params) {
    require_free_name(entry, {});
    entry.allow_only({"when", "buffer", "index", "unit_bytes", "columns", "length"});
    const Names known = sizes + params;
    for (const char* reserved : {"row", "column"})
        if (std::ranges::find(known, reserved) != known.end())
            entry.fail(
                fmt::format("a layout's index uses the name '{}'; rename that size or param", reserved));
    return {.name = entry.key,
            .where = entry.where,
            .buffer = entry.at("buffer").string(),
            .when = expression_of(entry.at("when"), params),
            .index = expression_of(entry.at("index"), known + Names{"row", "column"}),
            .unit_bytes = optional_expression(entry, "unit_bytes", known),
            .columns = optional_expression(entry, "columns", known),
            .length = optional_expression(entry, "length", known)};
}

void read_space(const Node& root, Problem& problem, Work& work) {
    Names known = names_of(problem.sizes) + Names{"arch"};
    for (const Node& entry : optional_table(root, "params")) {
        require_free_name(entry, known);
        if (problem.params.size() == max_params) entry.fail(fmt::format("over {} params", max_params));
        problem.params.push_back(read_param(entry, problem.sizes, work));
        known.push_back(entry.key);
    }
    problem.constraints = optional_conditions(root, "constraints", known);
    const Names params = names_of(problem.first_values());
    for (const Node& entry : optional_table(root, "macros")) {
        require_free_name(entry, params);
        problem.macros.emplace_back(entry.key, expression_of(entry, known));
    }
}

void read_compiler_options(const Node& root, const ProblemOptions& options, Problem& problem) {
    const std::filesystem::path folder = problem.file.parent_path();
    if (const Node* folders = root.find("include_dirs"))
        for (const Node& item : folders->list()) problem.include_dirs.push_back(written_path(item, folder));
    if (const Node* given = root.find("options")) {
        Names words;
        for (const Node& item : given->list()) words.push_back(item.string());
        add_compiler_options(words, folder, given->where, problem);
    }
    add_compiler_options(options.compiler_options, {}, "the command line", problem);
}

void read_tolerance(const Node& root, const ProblemOptions& options, Problem& problem) {
    problem.tolerance = options.tolerance;
    const Node* entry = root.find("tolerance");
    if (entry && !problem.tolerance) problem.tolerance = entry->number();
    if (problem.tolerance && !(*problem.tolerance >= 0 && *problem.tolerance < 1))
        throw InputError(fmt::format("{}: the tolerance is relative, and must be at least 0 and below 1",
                                     options.tolerance ? "--tolerance" : entry->where));
}

InProgram read_in_program(const Node& table) {
    table.allow_only({"device", "memory", "mean_us", "shortest_us", "longest_us", "symbol", "code"});
    InProgram program;
    if (const Node* memory = table.find("memory")) program.memory = memory->string();
    if (table.find("symbol") || table.find("code")) {
        program.symbol = table.at("symbol").string();
        program.code = table.at("code").string();
        if (!table.find("mean_us")) return program;
    }
    program.device = table.at("device").string();
    program.mean_us = table.at("mean_us").number();
    program.shortest_us = table.at("shortest_us").number();
    program.longest_us = table.at("longest_us").number();
    return program;
}

}  // namespace

Scope Problem::first_values() const {
    Scope values;
    for (const Knob& param : params) values[param.name] = param.values.front();
    return values;
}

Problem make_problem(const Node& root, const std::filesystem::path& file, const ProblemOptions& options) {
    root.allow_only({"source",           "kernel",        "name",           "description", "constraints",
                     "size_constraints", "rewrite",       "include_dirs",   "options",     "tolerance",
                     "any_size",         "reorders_sums", "moved_bytes",    "input",       "sizes",
                     "params",           "macros",        "launch",         "original",    "args",
                     "symbols",          "inputs",        "layouts",        "varying",     "program",
                     "regions",          "cache",         "other_launches", "float_math"});
    Problem problem{.name = file.stem().string(), .file = file};
    if (const Node* name = root.find("name")) problem.name = name->string();
    if (problem.name.empty()) root.fail("'name' must not be empty");
    if (const Node* description = root.find("description")) problem.description = description->string();

    Work work;
    problem.sizes = read_sizes(root, options.sizes, work);
    const Names sizes = names_of(problem.sizes);
    problem.size_constraints = optional_conditions(root, "size_constraints", sizes);
    for (const Expression& condition : problem.size_constraints)
        if (!evaluate_within(work, condition, problem.sizes).truthy())
            throw InputError(
                fmt::format("{}: the sizes must satisfy \"{}\"", condition.where(), condition.text()));
    read_space(root, problem, work);
    const Names params = names_of(problem.first_values());

    problem.tuned = read_kernel(root, file.parent_path(), sizes + params);
    if (const Node* original = root.find("original")) {
        original->allow_only({"source", "kernel", "launch"});
        problem.original = read_kernel(*original, file.parent_path(), sizes);
    }
    read_compiler_options(root, options, problem);
    read_inputs(root, options, problem);
    for (const Node& entry : optional_table(root, "layouts"))
        problem.layouts.push_back(read_layout(entry, sizes, params));

    const Node* rewrite = root.find("rewrite");
    problem.rewrite = rewrite ? rewrite->boolean() : !problem.original;
    if (const Node* any_size = root.find("any_size")) problem.any_size = any_size->boolean();
    if (const Node* float_math = root.find("float_math")) problem.float_math = float_math->boolean();
    if (auto reorders = optional_expression(root, "reorders_sums", params)) problem.reorders_sums = *reorders;
    problem.moved_bytes = optional_expression(root, "moved_bytes", sizes);
    read_tolerance(root, options, problem);
    if (const Node* varying = root.find("varying")) problem.varying = varying->list();
    if (const Node* cache = root.find("cache")) problem.runs_warm = cache->one_of({"cold", "warm"}) == 1;
    // Other data takes another time.
    if (const Node* program = root.find("program"); program && problem.input == problem.inputs.front())
        problem.in_program = read_in_program(*program);
    return problem;
}

}  // namespace warptune
