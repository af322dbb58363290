// Finds the file that a problem's name stands for.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text_file.hpp"
#include "kernel_templates/embedded.hpp"
#include "tuner/problem/inputs.hpp"
#include "tuner/problem/problem.hpp"
#include "tuner/problem/t1_file.hpp"

namespace warptune {
namespace {

Problem load_t1(const std::filesystem::path& file, const ProblemOptions& options) {
    T1File translated = read_t1(file);
    Problem problem = make_problem(translated.root, file, options);
    problem.ordered_arguments = std::move(translated.arguments);
    problem.file_notes = std::move(translated.notes);
    return problem;
}

void refuse_placeholders(const Node& entry) {
    if (entry.value.is_string() && entry.value.as_string().find(placeholder) != std::string::npos)
        entry.fail(fmt::format(
            "replace {} in '{}' with what your program uses; a guess would time a different kernel",
            placeholder, entry.key));
    for (const Node& child : entry.children) refuse_placeholders(child);
}

// Launches that those files name in turn are not followed.
void read_other_launches(const Node& root, Problem& problem) {
    const Node* files = root.find("other_launches");
    if (!files) return;
    for (const Node& entry : files->list()) {
        const std::filesystem::path file = existing_file(entry, problem.file.parent_path());
        Problem other = make_problem(read_toml(file), file, {});
        if (other.reference().kernel != problem.reference().kernel)
            entry.fail(fmt::format("{} is a launch of {}, not of {}", file.string(), other.reference().kernel,
                                   problem.reference().kernel));
        problem.other_launches.push_back(std::move(other));
    }
}

}  // namespace

std::vector<std::string> template_names() {
    std::vector<std::string> names;
    for (const EmbeddedFile& file : template_files()) {
        const std::filesystem::path path(file.name);
        if (path.filename() == "problem.toml") names.push_back(path.parent_path().string());
    }
    return names;
}

Problem load_problem(const std::string& name, const ProblemOptions& options) {
    const std::vector<std::string> templates = template_names();
    if (std::ranges::find(templates, name) != templates.end()) {
        const auto file = std::filesystem::path(built_in_folder) / name / "problem.toml";
        Problem problem = make_problem(read_toml(file), file, options);
        problem.name = name;
        return problem;
    }
    const std::filesystem::path file(name);
    if (!file.has_extension() && !file.has_parent_path() && !text_file_exists(file))
        throw InputError(fmt::format("'{}' is neither a file nor a template ({}){}", name,
                                     fmt::join(templates, ", "), did_you_mean(name, templates)));
    if (file.extension() == ".cu" || file.extension() == ".cuh")
        throw InputError(fmt::format(
            "{0}: a source file does not say how its kernel is called; `warptune tune {0} -- ./PROGRAM` "
            "takes that from the running program, and `warptune init {0}` writes a problem file to fill in",
            name));
    if (file.extension() == ".json" || file.extension() == ".JSON") return load_t1(file, options);
    const Node root = read_toml(file);
    if (const Node* launch = root.find("launch")) refuse_placeholders(*launch);
    Problem problem = make_problem(root, file, options);
    // Only now, since --data may have replaced a fill.
    refuse_placeholders(problem.args);
    refuse_placeholders(problem.symbols);
    refuse_placeholders(problem.regions);
    read_other_launches(root, problem);
    return problem;
}

}  // namespace warptune
