#include "tools/warptune/common_options.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/environment.hpp"
#include "core/input_error.hpp"
#include "core/text.hpp"
#include "tuner/problem/compiler_options.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string& text, const char* option,
                                                     const char* form) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || trimmed(text.substr(0, equals)).empty() || equals + 1 == text.size())
        throw InputError(fmt::format("{} takes {}, not '{}'", option, form, text));
    return {std::string(trimmed(text.substr(0, equals))), text.substr(equals + 1)};
}

}  // namespace

std::filesystem::path database_file(const CommandLine& line) {
    const char* variable = std::getenv(database_variable);
    const std::string file = line.text("db").value_or(variable && *variable ? variable : "warptune.db");
    if (file.empty()) throw InputError("--db needs a file name");
    return file;
}

Scope parse_sizes(const std::string& text) {
    Scope sizes;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        const auto [name, expression] =
            split_assignment(text.substr(start, end - start), "--size", "NAME=NUMBER,...");
        Value value = Expression::parse(std::string(trimmed(expression)), "--size " + name).evaluate({});
        if (!value.is_int() && !value.is_float())
            throw InputError(fmt::format("--size: {} must be a number", name));
        // 1e6 is a count.
        if (value.is_float() && std::abs(value.as_float()) < 1e18 &&
            value.as_float() == std::floor(value.as_float()))
            value = value.as_int();
        if (!sizes.emplace(name, value).second)
            throw InputError(fmt::format("--size: {} is given twice", name));
        start = end + 1;
    }
    return sizes;
}

std::optional<CacheMode> cache_mode(const CommandLine& line) {
    const std::optional<std::string> given = line.text("cache");
    if (!given) return std::nullopt;
    if (given != "cold" && given != "warm")
        throw InputError(fmt::format("--cache takes cold or warm, not '{}'", *given));
    return given == "cold" ? CacheMode::cold : CacheMode::warm;
}

Objective read_objective(const CommandLine& line) {
    const std::string given = line.text("objective").value_or("time");
    if (given != "time" && given != "energy")
        throw InputError(fmt::format("--objective takes time or energy, not '{}'", given));
    return given == "time" ? Objective::time : Objective::energy;
}

Options problem_options() {
    return {{"size", "K=V,...", "other sizes than the problem's; repeat it for several"},
            {"input", "NAME", "one of the problem's named inputs"},
            {"data", "ARG=FILE", "a buffer's contents, from a .npy or raw file"},
            {"bit-identical", "", "allow only variants whose output equals the original's bit for bit"},
            {"float-math", "", "allow float arithmetic where constants such as 0.5 make it double"},
            {"tolerance", "X", "the relative tolerance for floats"},
            {"include,I", "FOLDER", "look for headers here too"},
            {"define,D", "NAME[=V]", "define a macro"},
            {"nvcc", "OPTIONS", "those that the program was built with, as in --nvcc='-O3 --use_fast_math'"},
            {"nvrtc", "OPTION", "one such option, as in --nvrtc=--use_fast_math"},
            {"jobs,j", "N", "compile processes; default: by cores and free memory"},
            {"compile-timeout", "TIME", "give up on a compile after this long; default: 60s"}};
}

ProblemOptions read_problem_options(const CommandLine& line) {
    ProblemOptions options{.input = line.text("input").value_or(""), .compiler_options = line.all("nvrtc")};
    for (const std::string& text : line.all("nvcc"))
        for (const std::string& word : with_one_macro_each(option_words(text, "--nvcc")))
            options.compiler_options.push_back(word);
    for (const std::string& data : line.all("data"))
        options.data.emplace_back(split_assignment(data, "--data", "ARG=FILE"));
    for (const std::string& folder : line.all("include")) options.compiler_options.push_back("-I" + folder);
    for (const std::string& macro : line.all("define")) options.compiler_options.push_back("-D" + macro);
    if (const auto tolerance = line.text("tolerance")) {
        const Value value = Expression::parse(*tolerance, "--tolerance").evaluate({});
        if (!value.is_number())
            throw InputError(fmt::format("--tolerance takes a number, not {}", *tolerance));
        options.tolerance = value.as_float();
    }
    return options;
}

Problem load_with_notes(const std::string& name, const ProblemOptions& options) {
    Problem problem = load_problem(name, options);
    for (const std::string& note : problem.file_notes) fmt::print(stderr, "note: {}\n", note);
    return problem;
}

std::vector<Problem> load_problems(const CommandLine& line) {
    ProblemOptions options = read_problem_options(line);
    const std::string& name = line.operand("PROBLEM");
    if (!line.has("size")) return {load_with_notes(name, options)};
    std::vector<Problem> problems;
    for (const std::string& sizes : line.all("size")) {
        options.sizes = parse_sizes(sizes);
        problems.push_back(load_with_notes(name, options));
    }
    return problems;
}

CompileLimits read_compile_limits(const CommandLine& line) {
    CompileLimits limits{.jobs = line.number("jobs", 1, 256)};
    limits.timeout_s = line.seconds("compile-timeout").value_or(limits.timeout_s);
    return limits;
}

void refuse_options(const CommandLine& line, const std::vector<std::string>& names, std::string_view why) {
    for (const std::string& name : names)
        if (line.has(name)) throw InputError(fmt::format("--{} {}", name, why));
}

}  // namespace warptune
