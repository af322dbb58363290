#include "tuner/patch/winners.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "db/program_winners.hpp"
#include "tuner/output/merge.hpp"
#include "tuner/program/staleness.hpp"

namespace warptune::patch {
namespace {

std::vector<CatalogEntry> measured_entries(const Catalog& catalog, const std::optional<std::string>& name) {
    std::vector<CatalogEntry> entries = catalog.list(name);
    std::erase_if(entries, [](const CatalogEntry& entry) {
        return !entry.run.has_winners || entry.replaced || entry.run.device.replayed;
    });
    std::ranges::stable_sort(entries, std::greater(),
                             [](const CatalogEntry& entry) { return entry.run.finished_at_ms; });
    return entries;
}

bool is_from_program(const CatalogEntry& entry) {
    return !entry.winners.empty() && !entry.winners.front().plan.program_symbol.empty();
}

bool is_same_code(const Origin& a, const Origin& b) {
    const Reading &first = a.readings.at(0), &second = b.readings.at(0);
    return first.source == second.source && first.roots.at(0) == second.roots.at(0) &&
           first.macros == second.macros;
}

// The run's drop-in winner, or why a patch cannot have it.
std::variant<Answer, std::string> usable_winner(const std::filesystem::path& database, const Run& run,
                                                std::string& why_no_gain) {
    const program::SourceState source = program::source_state(database, run);
    if (source.change || source.doubt)
        return fmt::format("{}; build and tune it again{}", source.change.value_or(source.doubt.value_or("")),
                           source.change ? "" : ", with --fresh");
    const Catalog catalog(database);
    Answer answer = catalog.find({.name = run.subject.name,
                                  .sizes = run.subject.sizes,
                                  .device = run.device,
                                  .input = run.subject.input,
                                  .cache = run.subject.cache});
    if (answer.match == Match::original || answer.run.id.value != run.id.value)
        return "its winner does not serve its own sizes; tune it again";
    Plan& plan = answer.winner.plan;
    if (plan.routes.empty()) return answer;
    if (plan.races) return "its threads race, so no output is the right one";
    for (const ProgramWinner& stored : program_winners(database, plan.program_symbol, plan.program_code))
        if (stored.run.id.value == run.id.value && stored.withdrawn) {
            why_no_gain = "its winner was withdrawn: " + *stored.withdrawn;
            plan.routes.clear();
        }
    return answer;
}

}  // namespace

bool KernelWinners::has_gain() const {
    return std::ranges::any_of(answers,
                               [](const Answer& answer) { return !answer.winner.plan.routes.empty(); });
}

std::vector<std::string> last_tuned(const Catalog& catalog) {
    std::vector<CatalogEntry> entries = measured_entries(catalog, std::nullopt);
    if (entries.empty())
        throw InputError("the database has no measured winner; run `warptune tune -- PROGRAM` first");
    if (std::ranges::none_of(entries, is_from_program)) return {entries.front().run.subject.name};
    std::erase_if(entries, std::not_fn(is_from_program));
    // A program's launches are kept in one folder.
    const auto folder_of = [](const CatalogEntry& entry) {
        return std::filesystem::path(entry.run.subject.path).parent_path();
    };
    std::set<std::string> names;
    for (const CatalogEntry& entry : entries)
        if (folder_of(entry) == folder_of(entries.front())) names.insert(entry.run.subject.name);
    return {names.begin(), names.end()};
}

KernelWinners winners_of(const std::filesystem::path& database, const std::string& name) {
    KernelWinners winners{.name = name};
    std::string first_reason;
    for (const CatalogEntry& entry : measured_entries(Catalog(database), name)) {
        const Run& run = entry.run;
        if (run.subject.path.starts_with(built_in_folder))
            throw InputError("it is a built-in template, with no source of yours; use `warptune export`");
        if (std::ranges::any_of(winners.answers, [&](const Answer& later) {
                return device_distance(later.run.device, run.device) == 0 &&
                       later.run.subject.sizes == run.subject.sizes;
            }))
            continue;
        auto found = usable_winner(database, run, winners.why_no_gain);
        Origin origin = read_origin(database, run.id);
        if (found.index() == 0 && !winners.answers.empty() && !is_same_code(origin, winners.origin))
            found = "it was tuned from another file, or with other macros";
        if (Answer* answer = std::get_if<Answer>(&found)) {
            if (winners.answers.empty()) winners.origin = std::move(origin);
            winners.answers.push_back(std::move(*answer));
            continue;
        }
        if (first_reason.empty()) first_reason = std::get<std::string>(found);
        winners.left_out.push_back(describe_left_out(run, std::get<std::string>(found)));
    }
    if (winners.answers.empty())
        throw InputError(first_reason.empty() ? "it has no winner that was measured on a GPU" : first_reason);
    return winners;
}

}  // namespace warptune::patch
