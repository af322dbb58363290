#include "tuner/output/export.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tuner/compare/source.hpp"
#include "tuner/output/embedded.hpp"
#include "tuner/output/heading.hpp"
#include "tuner/output/selftest.hpp"

namespace warptune {
namespace {

// Ends in one newline, and has no `#pragma once`, of which compilers warn outside a header.
std::string as_section(std::string text) {
    constexpr std::string_view pragma = "\n#pragma once\n";
    text = "\n" + text + "\n";
    for (std::size_t at = text.find(pragma); at != std::string::npos; at = text.find(pragma, at))
        text.erase(at, pragma.size() - 1);
    const std::size_t first = text.find_first_not_of('\n');
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of('\n') - first + 2);
}

std::string selftest_text(const Answer& answer, const Launcher& launcher) {
    const Plan& plan = answer.winner.plan;
    std::vector<std::string> sections{
        plan.layouts.empty() ? "" : launcher.run_original.definition,
        as_section(plan.fill_source),
        as_section(compare_source("comparison.hpp")),
        as_section(compare_source("rules.hpp")),
        std::string(*find_embedded(export_files(), "selftest_data.cuh")),
        std::string(*find_embedded(export_files(), "selftest_run.cuh")),
        selftest_main(answer, launcher),
    };
    std::erase(sections, "");
    return fmt::format("{}", fmt::join(sections, "\n"));
}

std::string file_text(const std::string& heading, const Answer& answer, const Launcher& launcher) {
    const Plan& plan = answer.winner.plan;
    if (const auto written = written_variables(plan.call); !written.empty())
        throw InputError(
            fmt::format("'{}' cannot be exported: the kernel writes the variable '{}', and an export would "
                        "write a copy of "
                        "its own. Use `warptune run`, or pass the variable as a pointer argument",
                        answer.run.subject.name, written.front()));
    std::vector<std::string> sections{
        heading,
        "#include <cuda_runtime.h>\n#include <math.h>\n#include <string.h>\n",
        as_section(plan.source),
        launcher.text(),
        "#ifdef WARPTUNE_SELFTEST  // to the end of the file\n",
        has_indirect_memory(plan.call) ? "#error \"There is no self-test: it cannot rebuild this call's "
                                         "textures or pointers in buffers\"\n"
                                       : selftest_text(answer, launcher),
        "#endif  // WARPTUNE_SELFTEST\n",
    };
    std::erase(sections, "");
    return fmt::format("{}", fmt::join(sections, "\n"));
}

}  // namespace

void require_winner(const Answer& answer) {
    if (answer.match == Match::original)
        throw InputError(fmt::format(
            "no stored winner of '{}' can be exported for this: {}. Tune it for these sizes on this device",
            answer.run.subject.name, answer.notes.empty() ? "none is valid" : answer.notes.back()));
}

std::string export_source(const Answer& answer, std::string_view file_name) {
    require_winner(answer);
    const Launcher launcher(answer.winner.plan, answer.run.subject.name);
    return file_text(export_heading(answer, launcher, file_name), answer, launcher);
}

std::string export_source(const MergedPlan& merged, std::string_view file_name) {
    // With no route's label, the self-test accepts any: which is right depends on the device that it meets.
    const MergedWinner& first = merged.winners.at(0);
    Answer answer{.run = first.run, .winner = first.winner, .sizes = first.run.subject.sizes};
    answer.winner.plan = merged.plan;
    const Launcher launcher(answer.winner.plan, answer.run.subject.name, merged.winners);
    return file_text(merged_heading(merged, answer, launcher, file_name), answer, launcher);
}

}  // namespace warptune
