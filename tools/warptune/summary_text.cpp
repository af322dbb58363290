#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "core/caveats.hpp"
#include "core/checks.hpp"
#include "core/units.hpp"
#include "db/detail_text.hpp"
#include "tools/warptune/energy_text.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/session/knobs.hpp"

namespace warptune {
namespace {

constexpr std::size_t label_width = 12;

std::string labelled(const std::string& label, const std::string& text) {
    return fmt::format("  {:<{}}{}\n", label, label_width - 2, text);
}

std::string heading(const RunResult& result) {
    const Subject& subject = result.run.subject;
    std::string text = fmt::format("{} on {}\n", subject.name, device_text(result.run.device));
    if (result.run.device.replayed)
        text += "Every time below is replayed from that recording; none was measured on this machine.\n";
    if (!subject.sizes.empty()) text += assignments_text(subject.sizes) + ", ";
    return text + fmt::format("{} input, {} cache\n\n", subject.input, to_string(subject.cache));
}

std::string results_table(const RunResult& result) {
    const Winner& best = result.best;
    const auto row = [&](const char* label, const Estimate& time_us, const std::string& gain) {
        return std::vector<std::string>{label, time_text(time_us.value), gain,
                                        best.moved_bytes > 0
                                            ? fmt::format("{:.0f}", best.moved_bytes / time_us.value / 1000)
                                            : "unknown"};
    };
    Table table{{"", "time", "speed-up (95%)",
                 result.states_moved_bytes ? "GB/s" : "GB/s, if all of each buffer moves"},
                row("original", best.original_time_us, "")};
    const auto add_winner = [&](const char* label, const Winner& winner) {
        table.push_back(
            row(label, winner.time_us, winner.is_original ? "none" : speedup_text(winner.speedup)));
        if (const Route* general = general_route(winner.plan))
            table.push_back(
                row("  other scalars", general->time_us.value(), speedup_text(general->speedup.value())));
        else if (winner.plan.layouts.empty() && !fixed_scalars(winner.plan).empty())
            table.push_back(row("  other scalars", winner.original_time_us, "none"));
    };
    add_winner("winner", best);
    if (result.best_relaid) add_winner("re-laid", *result.best_relaid);
    table.push_back({"copy", "", "", fmt::format("{:.0f}", best.copy_gb_per_s)});
    return table_text(table);
}

std::vector<std::string> credit_words(const Winner& winner) {
    std::vector<std::string> words{"Its time with one knob back as written:"};
    for (const KnobCredit& credit : winner.plan.credits)
        words.push_back(fmt::format(
            "{}{}{} {}{}", credit.knob, credit.with.empty() ? "" : " with ", fmt::join(credit.with, " and "),
            credit.slowdown ? fmt::format("{:.2f}x", *credit.slowdown) : "not measured",
            &credit == &winner.plan.credits.back() ? "." : ","));
    return words;
}

std::string winner_lines(const char* label, const Winner& winner, const std::vector<Knob>& knobs) {
    if (winner.is_original) return labelled(label, "The original: nothing beat it beyond noise.");
    std::string text = labelled(label, wrapped(assignments(winner.config, knobs), label_width));
    if (const std::string scalars = other_scalars_text(winner.plan); !scalars.empty())
        text += labelled("", paragraph(scalars, label_width));
    if (!winner.plan.credits.empty()) text += labelled("", wrapped(credit_words(winner), label_width));
    if (winner.plan.narrows_doubles)
        text +=
            labelled("", "It computes in float what the original does in double, as --float-math allows.");
    if (winner.plan.races)
        text += labelled(
            "", "RACE: the original's threads race, so this may give other output; see the warning.");
    else if (winner.plan.reorders_sums)
        text += labelled(
            "", "It adds floats in another order than the original; --bit-identical rules that out.");
    else if (!winner.bit_identical && winner.plan.variations.empty() && !winner.plan.narrows_doubles)
        text += labelled(
            "", "Its output is within the tolerance, not bit-identical; --bit-identical rules that out.");
    return text;
}

std::string conversion_line(const Winner& relaid, const Winner& best) {
    std::vector<std::string> buffers;
    buffers.reserve(relaid.plan.layouts.size());
    for (const Layout& layout : relaid.plan.layouts) buffers.push_back("'" + layout.buffer + "'");
    const std::string converting = fmt::format("Converting {}", fmt::join(buffers, " and "));
    if (!relaid.conversion_us)
        return labelled("", converting + " was not measured: both layouts do not fit in memory.");
    const auto launches = break_even_launches(relaid, best.time_us.value);
    return labelled(
        "",
        fmt::format("{} takes {}, {}.", converting, time_text(*relaid.conversion_us),
                    launches ? fmt::format("won back against the drop-in winner after {} launches", *launches)
                             : "and the drop-in winner is faster anyway"));
}

std::string worth_text(const ValueWorth& worth) {
    const std::string name = worth.value.text();
    const auto digits = [](double time_us) {
        return fmt::format("{:.{}f}", time_us, time_us < 1000 ? 1 : 0);
    };
    if (worth.best_us) return fmt::format("{}: {}", name, digits(*worth.best_us));
    if (worth.best_relaid_us) return fmt::format("{}: {} re-laid", name, digits(*worth.best_relaid_us));
    return name + (worth.tried ? ": failed" : ": not tried");
}

std::string worths_text(const std::vector<KnobWorth>& knobs) {
    if (knobs.empty()) return "";
    std::size_t width = 0;
    for (const KnobWorth& knob : knobs) width = std::max(width, knob.name.size());
    std::string text = "\nThe best time in the search with each value, in us:\n";
    for (const KnobWorth& knob : knobs) {
        std::vector<std::string> items;
        items.reserve(knob.values.size());
        for (const ValueWorth& worth : knob.values)
            items.push_back(worth_text(worth) + (&worth == &knob.values.back() ? "" : ","));
        text += fmt::format("  {:<{}}  {}\n", knob.name, width, wrapped(items, width + 4));
    }
    return text;
}

const char* ending_text(Ending ending) {
    switch (ending) {
        case Ending::budget:
        case Ending::stored: return "";
        case Ending::exhausted: return ", the whole space";
        case Ending::converged: return ", stopping once further gain was unlikely";
        case Ending::interrupted: return ", until interrupted";
    }
    return "";
}

std::string tally_text(const RunResult& result) {
    const SearchResult& search = result.search;
    std::string text = fmt::format(
        "\n{} of {} configurations {} in {:.1f} s{}", search.tried.size(), count_text(search.space),
        result.run.device.replayed ? "replayed" : "tried", result.elapsed_s, ending_text(search.ending));
    if (search.reused > 0) text += fmt::format("; {} of them were in the database", search.reused);
    if (search.screened > 0)
        text += fmt::format("; {} more were screened on part of the launch", search.screened);
    Table table;
    for (const Status status : all_statuses) {
        const auto has_status = [&](const Tried& tried) { return tried.measurement.status == status; };
        const auto first = std::ranges::find_if(search.tried, has_status);
        if (first == search.tried.end()) continue;
        const Measurement& example = first->measurement;
        const auto count = std::ranges::count_if(search.tried, has_status);
        table.push_back({std::to_string(count), std::string(to_string(status))});
        if (status == Status::ok) continue;
        const std::string config = example.config.size() <= 4 ? assignments_text(example.config) + ": " : "";
        table.back().push_back((count > 1 ? "first, " : "") + config + main_error(detail_text(example)));
    }
    text += ":\n" + table_text(table);
    for (const std::string& warning : result.warnings) text += fmt::format("warning: {}\n", warning);
    return text;
}

std::string traffic_text(const std::vector<Traffic>& all) {
    Table table{{"buffer", "", "requests", "sectors a request", "bytes used", "between threads"}};
    for (const Traffic& traffic : all)
        table.push_back({traffic.buffer, traffic.is_store ? "stores" : "loads",
                         fmt::format("{:.0f}", traffic.requests),
                         fmt::format("{:.1f}", traffic.sectors_per_request),
                         fmt::format("{:.0f}%", 100 * traffic.used_share),
                         traffic.stride_bytes ? fmt::format("{} bytes", *traffic.stride_bytes) : ""});
    return table_text(table);
}

std::string explanation_text(const std::optional<Explanation>& explanation) {
    if (!explanation) return "";
    std::string text =
        "\nThe original's accesses, from a sample of its warps:\n" + traffic_text(explanation->traffic);
    text += fmt::format(
        "  {} registers and {} local bytes a thread, {:.0f}% occupancy, {:.2f} waves of blocks\n\n"
        "Findings:\n",
        explanation->registers, explanation->local_bytes, 100 * explanation->occupancy, explanation->waves);
    int rank = 0;
    for (const Diagnosis& finding : explanation->findings)
        text += fmt::format("  {}. {}\n", ++rank, paragraph(finding.text, 5)) +
                (finding.line > 0 && !finding.kind.ends_with("floor")
                     ? fmt::format("     at {}:{}\n", finding.file, finding.line)
                     : "");
    return text;
}

std::string shares_text(const std::map<std::string, GpuShare>& gpus) {
    if (gpus.size() < 2) return "";
    Table table{{"", "measured", "the original there"}};
    table.reserve(gpus.size() + 1);
    for (const auto& [name, share] : gpus)
        table.push_back({name, std::to_string(share.measured),
                         share.why_lost.empty() ? time_text(share.original_us) : "lost"});
    return "\nThe search was shared, and the finals were on one GPU:\n" + table_text(table);
}

}  // namespace

std::string summary_text(const RunResult& result) {
    std::string winners = winner_lines("winner", result.best, result.knobs);
    if (result.best_relaid)
        winners += winner_lines("re-laid", *result.best_relaid, result.knobs) +
                   conversion_line(*result.best_relaid, result.best);
    if (const auto& least = result.best_energy)
        winners += least->config == result.best.config && least->is_original == result.best.is_original
                       ? labelled("energy", "The same: nothing took less energy beyond noise.")
                       : winner_lines("energy", *least, result.knobs);
    for (const std::string& text : variation_texts(result.best.plan))
        winners += labelled("compared", paragraph(text, label_width));
    return heading(result) + results_table(result) + energy_summary(result) + "\n" + winners +
           worths_text(knob_worths(result.knobs, result.search.tried)) + tally_text(result) +
           explanation_text(result.explanation) + shares_text(result.search.gpus);
}

}  // namespace warptune
