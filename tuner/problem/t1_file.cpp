#include "tuner/problem/t1_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/text_file.hpp"
#include "tuner/problem/inputs.hpp"
#include "tuner/problem/t1_json.hpp"
#include "tuner/problem/t1_reader.hpp"

namespace warptune {
namespace t1 {
namespace {

// Kernel Tuner looks in these three places.
std::string kernel_file(const Node& entry, const std::filesystem::path& folder) {
    for (const std::filesystem::path& base : {folder, folder / "..", std::filesystem::path()}) {
        const std::filesystem::path file = written_path(entry, base);
        if (text_file_exists(file))
            return base == folder ? entry.string() : std::filesystem::absolute(file).string();
    }
    entry.fail(
        fmt::format("there is no file {} beside the T1 file, in the folder above it, or in the current one",
                    entry.value.brief()));
}

// Python's true division gives a float, which the other tuners round down.
std::string integer_text(const Expression& expression) {
    const std::string text = expression.text();
    const bool fractional = text.find(" / ") != std::string::npos || text.find('.') != std::string::npos;
    return fmt::format("{}({})", fractional ? "int" : "", text);
}

Node extent(const Node& sizes, char axis, const Translation& translation) {
    const Node* entry = sizes.find(std::string{axis});
    if (!entry) return value_node(sizes.key, "1", sizes.where);
    return value_node(sizes.key, integer_text(translation.resolve(*entry)), entry->where);
}

Node divided_problem(const Node& kernel, std::size_t axis, const Node& block,
                     const Translation& translation) {
    const std::vector<Node> divisors = items(kernel, fmt::format("GridDiv{}", "XYZ"[axis]));
    Keys factors;
    for (const Node& divisor : divisors) factors.push_back(integer_text(translation.resolve(divisor)));
    if (factors.empty()) factors.push_back(block.string());
    const std::vector<Expression>& size = translation.problem_size;
    if (axis >= size.size()) return value_node("grid", "1", block.where);
    return value_node("grid",
                      fmt::format("ceil_div({}, {})", integer_text(size[axis]), fmt::join(factors, " * ")),
                      (divisors.empty() ? kernel.at("ProblemSize") : divisors.front()).where);
}

Node grid_extent(const Node& kernel, std::size_t axis, const Node& block, const Translation& translation) {
    const bool has_divisors = kernel.find("GridDivX") || kernel.find("GridDivY") || kernel.find("GridDivZ");
    if (!translation.problem_size.empty() && (has_divisors || !kernel.find("GlobalSize")))
        return divided_problem(kernel, axis, block, translation);
    Node blocks = extent(kernel.at("GlobalSize"), "XYZ"[axis], translation);
    if (choice(kernel, "GlobalSizeType", {"CUDA", "OpenCL", "Vulkan"}, "CUDA") == "OpenCL")
        blocks.value = fmt::format("ceil_div({}, {})", blocks.string(), block.string());
    return blocks;
}

Node shared_bytes(const Node& kernel, const Translation& translation) {
    const Node* given = kernel.find("SharedMemory");
    std::string text = given ? integer_text(translation.resolve(*given)) : "0";
    for (const Expression& bytes : translation.local_bytes) text += " + " + integer_text(bytes);
    return value_node("shared_bytes", text, given ? given->where : kernel.where);
}

void read_launch(const Node& kernel, Translation& translation) {
    for (const char* key : {"LocalSize", "GlobalSize"})
        if (const Node* sizes = kernel.find(key)) sizes->allow_only({"X", "Y", "Z"});
    Node grid = list_node("grid", kernel.where, {});
    Node block = list_node("block", kernel.where, {});
    Node macros{.key = "macros", .where = kernel.where};
    for (std::size_t axis = 0; axis < 3; axis++) {
        block.children.push_back(extent(kernel.at("LocalSize"), "XYZ"[axis], translation));
        grid.children.push_back(grid_extent(kernel, axis, block.children.back(), translation));
        for (const Node* sizes : {&block, &grid}) {
            Node macro = sizes->children.back();
            macro.key = fmt::format("{}_size_{}", sizes->key, "xyz"[axis]);
            if (!translation.result.root.at("params").find(macro.key) &&
                !translation.constants.contains(macro.key))
                macros.set(std::move(macro));
        }
    }
    translation.result.root.set({.key = "launch",
                                 .where = kernel.where,
                                 .children = {grid, block, shared_bytes(kernel, translation)}});
    translation.result.root.set(std::move(macros));
}

void read_constants(const Node& root, Translation& translation) {
    if (const Node* config = root.find("BenchmarkConfig"))
        for (const Node& entry : config->table()) {
            if (entry.kind == Node::Kind::value && is_identifier(entry.key))
                translation.constants[entry.key] = entry.value;
            else
                translation.note(entry, fmt::format("'{}' cannot be a macro, and is not used", entry.key));
        }
    std::vector<Expression> extents;
    for (const Node& entry : items(root.at("KernelSpecification"), "ProblemSize")) {
        if (extents.size() == 3) entry.fail("'ProblemSize' has over three dimensions");
        extents.push_back(translation.resolve(entry));
    }
    translation.problem_size = std::move(extents);
}

void read_options(const Node& kernel, Translation& translation) {
    Value::List options{"-Dkernel_tuner=1"};
    for (const auto& [name, value] : translation.constants)
        options.emplace_back(
            fmt::format("-D{}={}", name, (value.is_bool() ? Value(value.as_int()) : value).text()));
    for (const Node& option : items(kernel, "CompilerOptions")) {
        const bool too_old = option.string().ends_with("std=c++11") || option.string().ends_with("std=c++03");
        if (too_old) translation.note(option, "compiling as C++14, which warptune's own device code needs");
        options.emplace_back(too_old ? "-std=c++14" : option.string());
    }
    const Node* given = kernel.find("CompilerOptions");
    translation.result.root.set(list_node("options", given ? given->where : kernel.where, options));
}

// warptune's tolerance is relative, so only a relative threshold carries over.
void read_validation(const Node& kernel, Translation& translation) {
    Node& root = translation.result.root;
    for (const Node& reference : items(kernel, "ReferenceArguments")) {
        translation.note(
            reference, fmt::format("the reference data for '{}' is not used: variants are compared with the "
                                   "original's output",
                                   reference.at("TargetName").string()));
        const Node* threshold = reference.find("ValidationThreshold");
        if (!threshold) continue;
        const Node* method = reference.find("ValidationMethod");
        const double value = threshold->number();
        if (value != 0 && (!method || method->string() != "SideBySideRelativeComparison"))
            translation.note(*threshold,
                             "an absolute ValidationThreshold is not used; --tolerance sets a relative one");
        else if (!root.find("tolerance") || value < root.at("tolerance").value.as_float())
            root.set(value_node("tolerance", value, threshold->where));
    }
}

// These have options on the command line, where they mean the same for every kind of problem.
void note_run_settings(const Node& root, Translation& translation) {
    const auto instead = [&](const Node* table, const char* key, const char* advice) {
        if (const Node* entry = table ? table->find(key) : nullptr)
            translation.note(*entry, fmt::format("'{}' is not used; {}", key, advice));
    };
    const Node& kernel = root.at("KernelSpecification");
    instead(&root, "Budget", "--budget takes a time or a number of configurations");
    instead(&root, "Search", "--strategy chooses the search");
    instead(root.find("General"), "OutputFile", "`warptune results` writes T4");
    instead(&kernel, "Device", "--device chooses the GPU");
    instead(&kernel, "SimulationInput", "times are measured, and `warptune replay` searches recorded ones");
    if (const Node* profiling = kernel.find("Profiling"); profiling && profiling->boolean())
        instead(&kernel, "Profiling", "no counters are collected");
}

}  // namespace
}  // namespace t1

T1File read_t1(const std::filesystem::path& file) {
    const Node root = read_json(file);
    if (root.find("results"))
        root.fail("this is a T4 results file, which `warptune replay` reads, and not a T1 problem");
    t1::Translation translation{.result = {.root = {.where = root.where}}};
    translation.expect_keys(root, {"ConfigurationSpace", "KernelSpecification", "BenchmarkConfig", "General",
                                   "Budget", "Search", "$schema"});
    const Node& kernel = root.at("KernelSpecification");
    translation.expect_keys(kernel, {"Language", "KernelName", "KernelFile", "CompilerOptions", "LocalSize",
                                     "GlobalSize", "GlobalSizeType", "ProblemSize", "GridDivX", "GridDivY",
                                     "GridDivZ", "SharedMemory", "Arguments", "ReferenceArguments", "Device",
                                     "Profiling", "SimulationInput", "BenchmarkName"});
    t1::choice(kernel, "Language", {"CUDA"}, "");

    Node& problem = translation.result.root;
    const Node& source = kernel.at("KernelFile");
    problem.set(value_node("source", t1::kernel_file(source, file.parent_path()), source.where));
    problem.set(value_node("kernel", kernel.at("KernelName").string(), kernel.at("KernelName").where));
    problem.set(value_node("rewrite", false, root.where));
    t1::read_constants(root, translation);
    t1::read_space(root.at("ConfigurationSpace"), translation);
    t1::read_arguments(kernel, translation);
    t1::read_launch(kernel, translation);
    t1::read_options(kernel, translation);
    t1::read_validation(kernel, translation);
    t1::note_run_settings(root, translation);
    return std::move(translation.result);
}

}  // namespace warptune
