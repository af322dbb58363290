// `warptune db merge`, `db prune` and `db check`
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "db/check.hpp"
#include "db/json.hpp"
#include "db/merge.hpp"
#include "db/prune.hpp"
#include "db/store.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/summary.hpp"

namespace warptune {
namespace {

nlohmann::json row_counts_json(const RowCounts& rows) {
    return {{"runs", rows.runs}, {"measurements", rows.measurements}, {"winners", rows.winners}};
}

std::string row_counts_text(const RowCounts& rows) {
    return fmt::format("{}, {} and {}", counted(rows.runs, "run"), counted(rows.measurements, "measurement"),
                       counted(rows.winners, "winner"));
}

void merge_sources(const CommandLine& line) {
    const std::vector<std::string>& sources = line.operands();
    if (sources.empty()) throw InputError("SOURCE is missing; --help shows the usage");
    const std::filesystem::path target = database_file(line);
    const Merged merged = merge_databases(target, {sources.begin(), sources.end()});
    if (line.has("json"))
        return print_json({{"runs_added", merged.runs_added},
                           {"runs_updated", merged.runs_updated},
                           {"measurements_added", merged.measurements_added}});
    fmt::print("{}: added {} and {}, and brought {} up to date\n", target.string(),
               counted(merged.runs_added, "run"), counted(merged.measurements_added, "measurement"),
               counted(merged.runs_updated, "run"));
}

// A bare number is refused, and so is "6m": seconds taken for days, or minutes for months, would remove
// nearly everything.
std::int64_t age_ms(const std::string& given) {
    const bool in_days = given.ends_with('d');
    const auto seconds = parse_seconds(in_days ? given.substr(0, given.size() - 1) + "h" : given);
    if (!seconds || lower_case(given).ends_with('m'))
        throw InputError(fmt::format("--older-than takes an age such as 30d, 12h or 10min, not '{}'", given));
    return static_cast<std::int64_t>(std::min(*seconds * (in_days ? 24e3 : 1e3), 1e18));
}

Pruning read_pruning(const CommandLine& line) {
    Pruning pruning{.device = line.text("device"),
                    .superseded = line.has("superseded"),
                    .only_losers = line.has("losers"),
                    .dry_run = line.has("dry-run")};
    if (!line.operands().empty()) pruning.name = line.operand("NAME");
    if (const auto age = line.text("older-than")) pruning.before_ms = time_stamp_now_ms() - age_ms(*age);
    const bool named = pruning.name || pruning.device;
    const bool narrowed = pruning.before_ms || pruning.superseded || pruning.only_losers;
    if (!named && !narrowed)
        throw InputError("say what to remove: a NAME, --device, --older-than, --superseded or --losers");
    if (line.has("winners") && (!named || pruning.only_losers))
        throw InputError("--winners needs a NAME or --device, and does not go with --losers");
    pruning.drops_winners = line.has("winners") || !narrowed;
    return pruning;
}

void prune_results(const CommandLine& line) {
    const Pruning pruning = read_pruning(line);
    const std::filesystem::path file = database_file(line);
    const Pruned pruned = prune_database(file, pruning);
    if (line.has("json"))
        return print_json({{"dry_run", pruning.dry_run},
                           {"removed", row_counts_json(pruned.removed)},
                           {"spared_winners", pruned.spared_winners},
                           {"bytes_before", pruned.bytes_before},
                           {"bytes_after", pruned.bytes_after}});
    fmt::print("{}: {} {}, from {} to {}{}\n", file.string(), pruning.dry_run ? "would remove" : "removed",
               row_counts_text(pruned.removed), bytes_text(pruned.bytes_before),
               bytes_text(pruned.bytes_after),
               pruned.spared_winners > 0 ? ", sparing " + counted(pruned.spared_winners, "winner") : "");
}

void check_file(const CommandLine& line) {
    const std::filesystem::path file =
        line.operands().empty() ? database_file(line) : std::filesystem::path(line.operand("FILE"));
    Checkup checkup = check_database(file);
    for (std::string& problem : checkup.problems) problem = valid_utf8(problem);
    if (line.has("json")) {
        nlohmann::json out{{"format", checkup.format}, {"problems", checkup.problems}};
        if (checkup.problems.empty()) out.update(row_counts_json(checkup.rows));
        print_json(out);
    } else if (checkup.problems.empty()) {
        fmt::print("{}: sound, of format {}, with {}\n", file.string(), checkup.format,
                   row_counts_text(checkup.rows));
    } else {
        for (const std::string& problem : checkup.problems) fmt::print("{}\n", problem);
    }
    require_sound(file, checkup);
}

}  // namespace

Command db_merge_command() {
    return {"db merge",
            "SOURCE...",
            "Add all results of other databases to the database",
            {database_option, json_option},
            merge_sources};
}

Command db_prune_command() {
    return {
        "db prune",
        "[NAME]",
        "Remove the results that meet every condition given, and shrink the file",
        {{"device", "D", "those of a stored device or words of its name, an architecture (sm_87), or replay"},
         {"older-than", "AGE", "those older than this, such as 30d or 12h"},
         {"superseded", "",
          "those of earlier source, or replaced by a run with other data or another driver"},
         {"losers", "", "only the measurements of variants that did not win"},
         {"winners", "",
          "current winners too; needs NAME or --device, which imply it when there is no other condition"},
         {"dry-run", "", "say what would go, and change nothing"},
         database_option,
         json_option},
        prune_results};
}

Command db_check_command() {
    return {"db check",
            "[FILE]",
            "Read all of a database, and name any damage",
            {database_option, json_option},
            check_file};
}

}  // namespace warptune
