// `warptune db list`
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/arguments.hpp"
#include "core/checks.hpp"
#include "core/units.hpp"
#include "db/catalog.hpp"
#include "db/json.hpp"
#include "db/names.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"

namespace warptune {
namespace {

const char* entry_state(const CatalogEntry& entry) {
    return entry.replaced ? "replaced" : entry.winners.empty() ? "unfinished" : "current";
}

nlohmann::json entry_json(const CatalogEntry& entry) {
    const Run& run = entry.run;
    nlohmann::json winners = nlohmann::json::object();
    for (const Winner& winner : entry.winners)
        winners[std::string(enum_name(winner.kind))] = winner_json(winner);
    if (entry.energy_winner) winners["energy"] = winner_json(*entry.energy_winner);
    return {{"name", valid_utf8(run.subject.name)},
            {"device", valid_utf8(json_device_name(run.device))},
            {"arch", fmt::format("sm_{}", run.device.arch)},
            {"replayed", run.device.replayed},
            {"toolchain", run.toolchain},
            {"sizes", run.subject.sizes},
            {"input", valid_utf8(run.subject.input)},
            {"cache", to_string(run.subject.cache)},
            {"source_hash", valid_utf8(run.subject.source_hash)},
            {"state", entry_state(entry)},
            {"started_at_ms", run.started_at_ms},
            {"finished_at_ms", run.finished_at_ms ? nlohmann::json(run.finished_at_ms) : nlohmann::json()},
            {"measurements", entry.measurements},
            {"winners", winners}};
}

std::string gain_cell(const Winner& winner) {
    const Route* general = general_route(winner.plan);
    std::string text = fmt::format("{:.2f}x", winner.speedup.value);
    if (fixed_scalars(winner.plan).empty()) return text;
    return text + (general && general->speedup
                       ? fmt::format(" ({:.2f}x for other scalars)", general->speedup->value)
                       : " (for its scalars)");
}

std::string winner_cell(const CatalogEntry& entry, WinnerKind kind) {
    for (const Winner& winner : entry.winners)
        if (winner.kind == kind)
            return fmt::format("{}, {}", time_text(winner.time_us.value),
                               winner.is_original ? "the original" : gain_cell(winner));
    return "-";
}

// A table for each name and device.
void print_entries(const std::vector<CatalogEntry>& entries) {
    std::map<std::string, Table> tables;
    for (const CatalogEntry& entry : entries) {
        const Run& run = entry.run;
        Table& table = tables[fmt::format("{} on {}", run.subject.name, device_text(run.device))];
        if (table.empty())
            table.push_back({"sizes", "input", "cache", "tried", "best", "re-laid", "when", "state"});
        table.push_back({run.subject.sizes.empty() ? "-" : assignments_text(run.subject.sizes),
                         run.subject.input, std::string(to_string(run.subject.cache)),
                         fmt::to_string(entry.measurements), winner_cell(entry, WinnerKind::drop_in),
                         winner_cell(entry, WinnerKind::relaid),
                         utc_text(std::max(run.started_at_ms, run.finished_at_ms)), entry_state(entry)});
        if (entry.energy_winner) table.back().back() += ", also for energy";
    }
    const char* gap = "";
    for (const auto& [title, table] : tables)
        fmt::print("{}{}\n{}", std::exchange(gap, "\n"), title, table_text(table));
    if (tables.empty()) fmt::print(stderr, "Nothing is stored.\n");
}

void list_stored(const CommandLine& line) {
    std::optional<std::string> name;
    if (!line.operands().empty()) name = line.operand("NAME");
    const std::vector<CatalogEntry> entries = Catalog(database_file(line)).list(name);
    if (!line.has("json")) return print_entries(entries);
    nlohmann::json all = nlohmann::json::array();
    for (const CatalogEntry& entry : entries) all.push_back(entry_json(entry));
    print_json(all);
}

}  // namespace

Command db_list_command() {
    return {"db list",
            "[NAME]",
            "Show what is stored, by name and device",
            {database_option, json_option},
            list_stored};
}

}  // namespace warptune
