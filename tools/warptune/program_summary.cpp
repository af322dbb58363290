// The table and the JSON of `tune -- PROGRAM`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "core/units.hpp"
#include "tools/warptune/energy_text.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/device/messages.hpp"

namespace warptune {
namespace {

// Past these, a skipped kernel is only counted.
constexpr std::size_t most_skipped_rows = 12;
constexpr std::size_t most_timer_rows = 8;

std::string share_text(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

std::string gain_text(const program::Comparison& times) {
    return fmt::format("{:.2f}x", times.speedup());
}

std::string runs_text(std::size_t runs) {
    return runs == 1 ? "from one run" : fmt::format("the median of {} runs", runs);
}

std::string timers_text(const program::OwnTimers& own) {
    if (own.timers.empty()) return "";
    const auto shown = std::span(own.timers).first(std::min(own.timers.size(), most_timer_rows));
    Table table;
    for (const auto& [label, count, times, gain] : shown) {
        const std::string sum = count > 1 ? fmt::format(", the sum of {}", count) : "";
        const std::string interval = own.runs < program::least_runs_for_interval
                                         ? ""
                                         : fmt::format(" ({:.2f} to {:.2f})", gain.low, gain.high);
        table.push_back({label + sum, time_text(times.original_us), time_text(times.tuned_us),
                         gain_text(times) + interval});
    }
    if (const std::size_t more = own.timers.size() - shown.size(); more > 0)
        table.push_back({fmt::format("{} more in the report", more)});
    return fmt::format("\nThe program's own timers, {}\n\n{}", runs_text(own.runs), table_text(table));
}

std::vector<std::string> kernel_row(const program::KernelResult& kernel) {
    const auto& times = kernel.in_program;
    std::string gain = kernel.skipped ? "skipped" : kernel.withdrawn ? "withdrawn" : times ? "none" : "";
    if (kernel.is_replaced && times) gain = gain_text(*times);
    return {kernel.name,
            share_text(kernel.share),
            times ? time_text(times->original_us) : "",
            times ? time_text(times->tuned_us) : "",
            gain,
            program::main_cause(kernel)};
}

nlohmann::json comparison_json(const std::optional<program::Comparison>& times) {
    if (!times) return {{"original_gpu_us", nullptr}, {"tuned_gpu_us", nullptr}, {"speedup", nullptr}};
    return {{"original_gpu_us", times->original_us},
            {"tuned_gpu_us", times->tuned_us},
            {"speedup", times->speedup()}};
}

nlohmann::json kernel_json(const program::KernelResult& kernel) {
    nlohmann::json out = summary_json(kernel.runs.empty() ? RunResult{} : kernel.runs.front());
    if (kernel.runs.empty())
        for (nlohmann::json& value : out) value = nullptr;
    const auto text_or_null = [](const std::string& text) {
        return text.empty() ? nlohmann::json() : nlohmann::json(text);
    };
    out.update({{"name", kernel.name},
                {"kernel", kernel.kernel},
                {"source", text_or_null(kernel.source)},
                {"share", kernel.share},
                {"launches", kernel.launches},
                {"skipped", or_null(kernel.skipped)},
                {"unchanged", kernel.is_unchanged},
                {"withdrawn", or_null(kernel.withdrawn)},
                {"energy_withdrawn", or_null(kernel.energy_withdrawn)},
                {"replaced", kernel.is_replaced},
                {"main_cause", text_or_null(program::main_cause(kernel))},
                {"in_program", comparison_json(kernel.in_program)},
                {"other_shapes", nlohmann::json::array()}});
    for (std::size_t index = 1; index < kernel.runs.size(); index++)
        out["other_shapes"].push_back(summary_json(kernel.runs[index]));
    return out;
}

}  // namespace

std::string summary_text(const program::ProgramResult& result) {
    Table table{{"kernel", "share", "before", "after", "gain", "main cause"}};
    // The kernels that each remark is about, in the order of the table.
    std::vector<std::pair<std::string, std::vector<std::string>>> remarks;
    const auto remark = [&](const std::string& text, const program::KernelResult& kernel) {
        const auto same = std::ranges::find_if(remarks, [&](const auto& one) { return one.first == text; });
        (same == remarks.end() ? remarks.emplace_back(text, std::vector<std::string>()) : *same)
            .second.push_back(kernel.name);
    };
    std::size_t skipped = 0;
    double unlisted_share = 0;
    for (const program::KernelResult& kernel : result.kernels) {
        if (kernel.skipped && ++skipped > most_skipped_rows) {
            unlisted_share += kernel.share;
            continue;
        }
        table.push_back(kernel_row(kernel));
        if (const std::string why = program::why_as_built(kernel); !why.empty()) remark(why, kernel);
        if (kernel.is_unchanged) remark("unchanged, so not tuned again; --fresh does that", kernel);
        const auto has_winner = [&](const auto& is_it) {
            return kernel.is_replaced && std::ranges::any_of(kernel.runs, [&](const RunResult& run) {
                       return !run.best.is_original && is_it(run.best);
                   });
        };
        if (has_winner([](const Winner& winner) { return winner.plan.narrows_doubles; }))
            remark("it computes in float what the original does in double, as --float-math allows", kernel);
        if (has_winner([](const Winner& winner) { return winner.plan.reorders_sums; }))
            remark("it adds floats in another order than the original; --bit-identical rules that out",
                   kernel);
        else if (has_winner([](const Winner& winner) { return !winner.bit_identical; }))
            remark("its output is within the tolerance, not bit-identical; --bit-identical rules that out",
                   kernel);
    }
    if (skipped > most_skipped_rows)
        table.push_back({fmt::format("{} more", skipped - most_skipped_rows), share_text(unlisted_share), "",
                         "", "skipped"});
    for (const auto& [label, times] :
         {std::pair{"the program", result.total}, {"launches and waits", result.host}})
        if (times)
            table.push_back(
                {label, "", time_text(times->original_us), time_text(times->tuned_us), gain_text(*times)});

    std::string text = fmt::format("{} on {}\n", fmt::join(result.command, " "), device_text(result.device));
    if (result.total)
        text +=
            fmt::format("GPU time in {} program, {}\n",
                        result.was_cut_short ? "the first part of the" : "the", runs_text(result.timed_runs));
    text += "\n" + table_text(table) + timers_text(result.own) + (remarks.empty() ? "" : "\n");
    for (const auto& [what, names] : remarks)
        text += fmt::format("  {}\n", paragraph(fmt::format("{}: {}", fmt::join(names, ", "), what), 4));
    text += energy_summary(result);
    for (const std::string& warning : result.warnings) text += fmt::format("warning: {}\n", warning);
    const bool gains = std::ranges::any_of(result.kernels, &program::KernelResult::is_replaced);
    return text + fmt::format("\nThis took {:.0f} s.{}\n", result.elapsed_s,
                              gains ? " `warptune run -- PROGRAM` runs it with the winners." : "");
}

nlohmann::json summary_json(const program::ProgramResult& result) {
    nlohmann::json out{{"device", json_device_name(result.device)}, {"elapsed_s", result.elapsed_s},
                       {"program", comparison_json(result.total)},  {"kernels", nlohmann::json::array()},
                       {"recorded_bytes", result.recorded_bytes},   {"warnings", result.warnings}};
    out["program"].update({{"command", result.command},
                           {"runs", result.timed_runs},
                           {"cut_short", result.was_cut_short},
                           {"host", times_json(result.host)}});
    out["program"].update(timers_json(result.own));
    out["program_for_energy"] = result.energy_total ? comparison_json(result.energy_total) : nlohmann::json();
    for (const program::KernelResult& kernel : result.kernels) out["kernels"].push_back(kernel_json(kernel));
    return out;
}

}  // namespace warptune
