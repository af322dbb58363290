// A tuning problem as its file states it, before the kernel's types are known. See docs/problem-file.md.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/call.hpp"
#include "search/space.hpp"
#include "tuner/problem/node.hpp"

namespace warptune {

inline constexpr std::size_t max_params = 256;
inline constexpr std::size_t max_param_values = 4096;

// What `warptune init` writes where only the user knows the value.
inline constexpr std::string_view placeholder = "FILL_IN";

struct KernelSpec {
    std::filesystem::path source;
    std::string kernel;
    Launch launch;
};

struct LayoutSpec {
    std::string name;
    std::string where;
    std::string buffer;
    Expression when;
    Expression index;
    std::optional<Expression> unit_bytes;
    std::optional<Expression> columns;
    std::optional<Expression> length;
};

// The type that a T1 file gives an entry of [args] or [symbols].
struct OrderedArgument {
    std::string key;
    std::string type;              // as written
    std::optional<Scalar> scalar;  // none where only the size is known
    std::size_t size_bytes = 0;
};

// How a captured kernel ran in its program, over all its launches.
struct InProgram {
    std::string device;
    std::string memory = "device";  // or "mapped" or "managed", if some buffer was
    double mean_us = 0;
    double shortest_us = 0;
    double longest_us = 0;
    std::string symbol;  // as in Plan
    std::string code;
};

struct Problem {
    std::string name;
    std::string description;
    std::filesystem::path file;
    std::vector<std::string> file_notes;  // what a T1 file asks for and does not get

    KernelSpec tuned;
    std::optional<KernelSpec> original;  // else `tuned`, with every param's first value
    std::vector<std::filesystem::path> include_dirs;
    std::vector<std::pair<std::string, std::string>> defines;  // from -D
    std::vector<std::string> options;                          // the other compiler options

    Scope sizes;
    std::vector<Expression> size_constraints;
    std::vector<Knob> params;
    std::vector<Expression> constraints;
    std::vector<std::pair<std::string, Expression>> macros;

    Node args;  // with the chosen input's contents
    Node symbols;
    Node regions;
    std::vector<Node> varying;  // the names of scalar arguments
    // If set, `args` go to the parameters in their order, whatever their names.
    std::optional<std::vector<OrderedArgument>> ordered_arguments;
    std::string input;
    std::vector<std::string> inputs;  // all that can be chosen
    std::vector<LayoutSpec> layouts;

    bool rewrite = true;
    bool any_size = false;
    bool float_math = false;
    Expression reorders_sums{Value(false)};
    std::optional<Expression> moved_bytes;
    std::optional<double> tolerance;
    std::optional<InProgram> in_program;
    bool runs_warm = false;               // which then is the default cache mode
    std::vector<Problem> other_launches;  // of the same kernel, on which winners are verified too

    const KernelSpec& reference() const { return original ? *original : tuned; }
    Scope first_values() const;  // of the params
};

// What the command line changes.
struct ProblemOptions {
    Scope sizes;
    std::string input;
    std::vector<std::pair<std::string, std::filesystem::path>> data;  // argument and file
    std::vector<std::string> compiler_options;                        // -I is relative to the current folder
    std::optional<double> tolerance;
};

// `name` is a built-in template's, or a problem file's path.
Problem load_problem(const std::string& name, const ProblemOptions& options = {});

// From a tree with the problem file's keys, whatever it was read from.
Problem make_problem(const Node& root, const std::filesystem::path& file, const ProblemOptions& options);

std::vector<std::string> template_names();

}  // namespace warptune
