// `warptune report`
#include "tools/warptune/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/input_error.hpp"
#include "db/shortlist.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/lookup_options.hpp"
#include "tools/warptune/output_option.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/report/report.hpp"

namespace warptune {
namespace {

void keep_sizes(std::vector<CatalogEntry>& entries, const Question& question) {
    std::set<std::string> stored;
    for (const CatalogEntry& entry : entries) stored.insert(assignments_text(entry.run.subject.sizes));
    for (const auto& size : question.sizes)
        std::erase_if(entries, [&](const CatalogEntry& entry) {
            const auto found = entry.run.subject.sizes.find(size.first);
            return found == entry.run.subject.sizes.end() || found->second != size.second;
        });
    if (entries.empty())
        throw InputError(fmt::format("'{}' has no measurements at {}, but at: {}", question.name,
                                     assignments_text(question.sizes), fmt::join(stored, "; ")));
}

// Those that agree with all that is asked. The first is the latest that has winners, on a real device if
// there is one.
std::vector<CatalogEntry> chosen_entries(const Catalog& catalog, const Question& question) {
    std::vector<CatalogEntry> entries = catalog.list(question.name);
    std::ranges::stable_sort(entries, {}, [](const CatalogEntry& entry) {
        return std::pair(entry.run.device.replayed, !entry.run.has_winners);
    });
    std::vector<Run> runs;
    runs.reserve(entries.size());
    for (const CatalogEntry& entry : entries) runs.push_back(entry.run);
    // This reads a device's name as `query` does, and refuses what `query` refuses.
    const Device device = shortlist(question, std::move(runs)).device;
    const bool asks_for_device = question.device || !question.device_name.empty();
    std::erase_if(entries, [&](const CatalogEntry& entry) {
        const Subject& subject = entry.run.subject;
        return (asks_for_device && !same_hardware(entry.run.device, device)) ||
               question.input.value_or(subject.input) != subject.input ||
               question.cache.value_or(subject.cache) != subject.cache;
    });
    if (entries.empty())
        throw InputError(
            fmt::format("'{}' has no such measurements on {}; leave out --device to see them all",
                        question.name, describe(device)));
    keep_sizes(entries, question);
    return entries;
}

ReportedSubject read_subject(const Catalog& catalog, const CatalogEntry& entry) {
    ReportedSubject subject{entry, catalog.measurements(entry.run.id), catalog.explanation(entry.run.id)};
    for (const WinnerKind kind : {WinnerKind::drop_in, WinnerKind::relaid}) {
        if (std::ranges::count(entry.winners, kind, &Winner::kind) == 0) break;
        std::optional<Answer> answer = own_answer(catalog, entry.run, kind);
        if (!answer) break;
        subject.answers.push_back(std::move(*answer));
    }
    if (subject.answers.empty()) return subject;
    if (auto answer = own_answer(catalog, entry.run, WinnerKind::drop_in, Objective::energy))
        subject.answers.push_back(std::move(*answer));
    return subject;
}

void write_report(const CommandLine& line) {
    const std::filesystem::path file = output_file(line);
    Question question = read_question(line);
    const Catalog catalog(database_file(line));
    if (line.has("device")) choose_device(line, question);
    const std::vector<CatalogEntry> entries = chosen_entries(catalog, question);

    Report report;
    for (const CatalogEntry& entry : entries) report.add(read_subject(catalog, entry));
    if (!write_output(file, report.page())) return;
    fmt::print(stderr, "Wrote {}: {} on {}{}\n", file.string(), question.name,
               device_text(entries[0].run.device),
               entries.size() > 1 ? fmt::format(", and {} more beside it", entries.size() - 1) : "");
}

}  // namespace

std::string program_report(const program::ProgramResult& result, const std::filesystem::path& database) {
    const Catalog catalog(database);
    Report report;
    for (const program::KernelResult& kernel : result.kernels)
        for (const RunResult& tuned : kernel.runs) {
            const Run run{.device = tuned.run.device, .subject = tuned.run.subject};
            for (const CatalogEntry& entry : catalog.list(run.subject.name))
                if (same_subject(entry.run, run)) report.add(read_subject(catalog, entry));
        }
    report.open_on(result);
    return report.page();
}

Command report_command() {
    return {"report",
            "NAME",
            "Write the stored results as one HTML page that works offline",
            {output_option,
             {"size", "K=V,...", "only results at these sizes; default: all"},
             {"device", "D",
              "only one device's: a number from `warptune devices`, part of a stored name, sm_90, or replay"},
             {"input", "NAME", "only that input's; default: all"},
             {"cache", "MODE", "only cold or warm; default: both"},
             database_option},
            write_report};
}

}  // namespace warptune
