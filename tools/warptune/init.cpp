// `warptune init`
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/atomic_file.hpp"
#include "core/input_error.hpp"
#include "db/json.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/init_draft.hpp"
#include "tools/warptune/summary.hpp"
#include "tuner/engine/check.hpp"
#include "tuner/problem/compiler_options.hpp"

namespace warptune {
namespace {

nlohmann::json signature_json(const DraftFacts& facts) {
    nlohmann::json variables = nlohmann::json::array();
    nlohmann::json elements = nlohmann::json::object();
    for (const auto& [name, type] : facts.signature.symbols) {
        variables.push_back(name);
        elements[name] = type.element;
    }
    return {{"kernel", facts.kernel},
            {"parameters", facts.signature.parameters},
            {"pointees", facts.signature.pointees},
            {"variables", variables},
            {"elements", elements},
            {"initialised", facts.initialised},
            {"include_dirs", facts.include_dirs},
            {"options", facts.options}};
}

void draft_problem_file(const CommandLine& line) {
    if (line.has("json")) refuse_options(line, {"output"}, "does not go with --json");
    const std::filesystem::path output = line.text("output").value_or("-");
    std::error_code ignored;
    if (output != "-" && std::filesystem::is_regular_file(output, ignored))
        throw InputError(
            fmt::format("-o {}: the file exists, and may hold your edits; remove it first", output.string()));
    Problem problem{.tuned = {.source = line.operand("SOURCE"), .kernel = line.text("kernel").value_or("")}};
    add_compiler_options(read_problem_options(line).compiler_options, {}, "the command line", problem);

    DraftFacts facts{examine_kernel(problem)};
    facts.kernel = problem.tuned.kernel;
    const auto as_written = [&](const std::filesystem::path& path) {
        const bool stays = path.is_absolute() || !output.has_parent_path();
        return (stays ? path : std::filesystem::proximate(path, output.parent_path())).string();
    };
    facts.source = as_written(problem.tuned.source);
    for (const std::filesystem::path& folder : problem.include_dirs)
        facts.include_dirs.push_back(as_written(folder));
    facts.options = problem.options;
    for (const auto& [name, value] : problem.defines)
        facts.options.push_back(fmt::format("-D{}={}", name, value));
    if (line.has("json")) return print_json(signature_json(facts));
    const std::string text = draft_problem(facts);
    if (output == "-") return fmt::print("{}", text);
    write_file_atomically(output, text);
    fmt::print(
        stderr, "Wrote {}; make its guesses your program's values{}\n", output.string(),
        text.find(placeholder) == std::string::npos ? "" : fmt::format(", and replace each {}", placeholder));
}

}  // namespace

Command init_command() {
    const Options options{
        {"kernel", "NAME", "which kernel, with any template arguments; default: the only one"},
        {"output,o", "FILE", "default: standard output"},
        {"json", "", "print the signature as JSON, and no problem file"}};
    return {"init", "SOURCE", "Write a problem file to fill in, from a kernel's signature",
            options + only(problem_options(), {"include,I", "define,D", "nvcc", "nvrtc"}),
            draft_problem_file};
}

}  // namespace warptune
