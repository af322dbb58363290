#include "tuner/output/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "db/stored_paths.hpp"
#include "tuner/compare/source.hpp"
#include "tuner/output/embedded.hpp"
#include "tuner/output/enclosure.hpp"
#include "tuner/output/heading.hpp"
#include "tuner/output/selftest.hpp"
#include "tuner/source/nvcc_needs.hpp"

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

std::string selftest_text(const Answer& answer, const Launcher& launcher, const std::filesystem::path& file) {
    const Plan& plan = answer.winner.plan;
    if (has_indirect_memory(plan.call))
        return "#error \"There is no self-test: it cannot rebuild this call's textures or pointers in "
               "buffers\"\n";
    std::vector<std::string> sections{
        plan.layouts.empty() ? "" : launcher.run_original.definition,
        as_section(plan.fill_source),
        as_section(compare_source("comparison.hpp")),
        as_section(compare_source("rules.hpp")),
        std::string(*find_embedded(export_files(), "selftest_data.cuh")),
        std::string(*find_embedded(export_files(), "selftest_run.cuh")),
        selftest_main(answer, launcher, file),
    };
    std::erase(sections, "");
    return fmt::format("{}", fmt::join(sections, "\n"));
}

std::string separate_selftest(const Answer& answer, const Launcher& launcher, const ExportOptions& options) {
    const std::string tested = path_from(options.file, options.tested_file);
    if (has_indirect_memory(answer.winner.plan.call))
        throw InputError(
            "there is no self-test: it cannot rebuild this call's textures or pointers in buffers");
    if (tested.find_first_of("\"\n\r") != std::string::npos)
        throw InputError(fmt::format("#include cannot name the file '{}'", tested));
    return fmt::format("#include \"{}\"\n\n{}", tested, selftest_text(answer, launcher, options.file));
}

// A source that cannot be taken apart again still makes an export, though one that cannot share a file.
Enclosure enclosed_if_possible(const Plan& plan, const std::string& name,
                               const std::vector<int>& least_archs) {
    try {
        return enclose_whole(plan, cpp_identifier(name) + "_kernels", least_archs);
    } catch (const InputError&) {
        if (std::ranges::any_of(least_archs, [](int arch) { return arch != 0; })) throw;
        return {plan};
    }
}

// `merged` has no winners unless the answer's plan is its own.
std::string file_text(Answer answer, const MergedPlan& merged, const ExportOptions& options) {
    Plan& plan = answer.winner.plan;
    const std::string& name = answer.run.subject.name;
    if (const auto written = written_variables(plan.call); !written.empty())
        throw InputError(
            fmt::format("'{}' cannot be exported by itself: the kernel writes the variable '{}', and an "
                        "export would write a "
                        "copy of its own. Add --beside, or use `warptune run`",
                        name, written.front()));
    LauncherStyle style{.least_archs = std::vector<int>(plan.routes.size())};
    for (const MergedWinner& part : merged.winners)
        for (const std::size_t route : part.routes) style.least_archs[route] = part.run.device.arch;
    const std::vector<std::string> nvcc_options = build_options(plan.options, plan.source);
    const Enclosure enclosure = enclosed_if_possible(plan, name, style.least_archs);
    plan = enclosure.plan;
    const Launcher launcher(plan, name, merged.winners, style);

    if (options.part == ExportPart::declarations) {
        if (!plan.layouts.empty())
            throw InputError(
                "--declarations is for drop-in winners: a re-laid one's functions go by its layout");
        return declarations_header(plan.call, launcher.declarations());
    }
    const std::string building = building_comment(answer, merged, nvcc_options, options);
    if (options.part == ExportPart::selftest)
        return building + "\n" + separate_selftest(answer, launcher, options);
    std::vector<std::string> sections{export_heading(answer, merged, launcher) + "//\n" + building,
                                      launcher.includes(enclosure.includes), as_section(plan.source),
                                      launcher.text()};
    if (options.part == ExportPart::whole)
        sections.insert(sections.end(),
                        {"#ifdef WARPTUNE_SELFTEST  // to the end of the file\n",
                         selftest_text(answer, launcher, options.file), "#endif  // WARPTUNE_SELFTEST\n"});
    return fmt::format("{}", fmt::join(sections, "\n"));
}

}  // namespace

void require_winner(const Answer& answer) {
    if (answer.match == Match::original)
        throw InputError(fmt::format(
            "no stored winner of '{}' can be exported for this: {}. Tune it for these sizes on this device",
            answer.run.subject.name, answer.notes.empty() ? "none is valid" : answer.notes.back()));
}

std::string export_source(const Answer& answer, const ExportOptions& options) {
    require_winner(answer);
    return file_text(answer, {}, options);
}

std::string export_source(const MergedPlan& merged, const ExportOptions& options) {
    // With no route's label, the self-test accepts any: which is right depends on the device that it meets.
    const MergedWinner& first = merged.winners.at(0);
    Answer answer{.run = first.run, .winner = first.winner, .sizes = first.run.subject.sizes};
    answer.winner.plan = merged.plan;
    return file_text(std::move(answer), merged, options);
}

std::string declarations_header(const Call& call, const std::string& declarations) {
    std::string includes = "#include <cuda_runtime.h>\n";
    for (const auto& [type, header] : {std::pair("__half", "cuda_fp16.h"), {"__nv_bfloat", "cuda_bf16.h"}})
        if (declarations.find(type) != std::string::npos) includes += fmt::format("#include <{}>\n", header);
    return fmt::format(
        "{}#pragma once\n\n{}\n{}",
        cpp_comment(fmt::format("The launcher that warptune exports for {}. It is the same whatever "
                                "wins. Include this after any types of yours that it names.",
                                call.kernel)),
        includes, declarations);
}

}  // namespace warptune
