// `warptune list`
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "db/json.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"

namespace warptune {
namespace {

nlohmann::json template_json(const Problem& problem) {
    nlohmann::json out{{"name", problem.name},
                       {"description", problem.description},
                       {"sizes", problem.sizes},
                       {"inputs", problem.inputs},
                       {"params", nlohmann::json::object()}};
    for (const Knob& knob : problem.params) out["params"][knob.name] = knob.values;
    return out;
}

void list_templates(const CommandLine& line) {
    nlohmann::json all = nlohmann::json::array();
    const char* gap = "";
    for (const std::string& name : line.operands().empty() ? template_names() : line.operands()) {
        const Problem problem = load_with_notes(name);
        if (line.has("json"))
            all.push_back(template_json(problem));
        else
            fmt::print("{}{}: {}\n  sizes: {}\n  inputs: {}\n{}", std::exchange(gap, "\n"), problem.name,
                       problem.description, assignments_text(problem.sizes), fmt::join(problem.inputs, " "),
                       knobs_text(problem.params));
    }
    if (line.has("json")) print_json(all);
}

}  // namespace

Command list_command() {
    return {"list",
            "[TEMPLATE]",
            "Show the built-in templates, with their sizes, inputs and knobs",
            {json_option},
            list_templates};
}

}  // namespace warptune
