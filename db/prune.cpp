#include "db/prune.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "db/database_file.hpp"
#include "db/json.hpp"
#include "db/source_text.hpp"
#include "db/succession.hpp"

namespace warptune {
namespace {

// "a10" is not in "nvidia a100", and nor is "1", which other commands take for a GPU's number.
bool has_words(const std::string& name, const std::string& words) {
    const auto in_word = [&](std::size_t at) {
        return at < name.size() && (is_letter(name[at]) || is_digit(name[at]));
    };
    for (std::size_t at = name.find(words); at != std::string::npos; at = name.find(words, at + 1))
        if ((at == 0 || !in_word(at - 1)) && !in_word(at + words.size())) return true;
    return false;
}

// Part of a name must mean one name, since a guess would remove another device's results.
std::set<std::string> devices_meant(const sql::Connection& connection, const std::string& given) {
    const std::string text = lower_case(given);
    std::set<std::string> all;
    std::set<std::string> exact;
    std::set<std::string> partial;
    for (const std::string& name : read_names(connection))
        for (const Run& run : read_runs(connection, name)) {
            const Device& device = run.device;
            const std::string stored = lower_case(device.name);
            all.insert(describe(device));
            if (device.replayed ? text == "replay"
                                : text == stored || text == fmt::format("sm_{}", device.arch))
                exact.insert(describe(device));
            else if (!device.replayed && !text.empty() && has_words(stored, text))
                partial.insert(describe(device));
        }
    if (!exact.empty()) return exact;
    if (partial.size() == 1) return partial;
    throw InputError(fmt::format("{}: '{}' names {} of its devices: {}", connection.file().string(), given,
                                 partial.empty() ? "none" : "more than one",
                                 fmt::join(partial.empty() ? all : partial, "; ")));
}

struct Choice {
    Run run;
    bool keeps_winners = false;
};

std::vector<Choice> choose_runs(const sql::Connection& connection, const Pruning& pruning) {
    const auto devices =
        pruning.device ? devices_meant(connection, *pruning.device) : std::set<std::string>();
    std::vector<Choice> chosen;
    for (const std::string& name : pruning.name ? std::vector{*pruning.name} : read_names(connection)) {
        const std::vector<Run> runs = runs_named(connection, name);
        for (const Run& run : runs) {
            if (pruning.device && !devices.contains(describe(run.device))) continue;
            if (pruning.before_ms && std::max(run.started_at_ms, run.finished_at_ms) >= *pruning.before_ms)
                continue;
            if (pruning.superseded && !is_superseded(run, runs)) continue;
            if (pruning.only_losers && !is_judged(run, runs)) continue;
            chosen.push_back(
                {run, pruning.only_losers || !(pruning.drops_winners || is_replaced(run, runs))});
        }
    }
    return chosen;
}

std::int64_t database_bytes(const sql::Connection& connection) {
    return sql::Statement(connection,
                          "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        .row()
        .integer();
}

// Without its own measurement, a winner would not be in the finals of a rerun, and a slower one could win.
void remove_losers(const sql::Connection& connection, const Run& run, const std::vector<Run>& runs) {
    std::set<std::string> winning;
    for (const Run& other : runs) {
        if (!other.has_winners || !same_subject(other, run)) continue;
        for (const Objective objective : {Objective::time, Objective::energy})
            for (const Winner& winner : read_winners(connection, other.id, objective))
                if (const auto config = move_knobs(winner.config, other.subject.text, run.subject.text))
                    winning.insert(json_text(*config));
    }
    std::vector<std::int64_t> losers;
    sql::Statement rows(connection, "SELECT id, config FROM measurements WHERE run = ?");
    for (rows.with(run.id.value); rows.step();)
        if (const std::int64_t row = rows.integer(); !winning.contains(rows.text())) losers.push_back(row);
    sql::Statement remove(connection, "DELETE FROM measurements WHERE id = ?");
    for (const std::int64_t row : losers) remove.with(row).step();
}

// A run that stays would be lost to its subject without the one that gave it its key, so that one goes only
// where current winners may.
void remove_emptied(const sql::Connection& connection, const std::vector<Choice>& chosen,
                    const std::map<std::string, std::vector<Run>>& runs_by_name, bool drops_winners) {
    std::set<std::int64_t> emptied;
    sql::Statement holds(
        connection,
        "SELECT 1 FROM winners WHERE run = ?1 UNION ALL SELECT 1 FROM measurements WHERE run = ?1");
    for (const Choice& choice : chosen)
        if (!holds.with(choice.run.id.value).step()) emptied.insert(choice.run.id.value);
    for (const auto& [name, runs] : runs_by_name)
        for (const Run& run : runs)
            if (!drops_winners && !emptied.contains(run.id.value)) emptied.erase(run.keyed_by.value);
    sql::Statement remove(connection, "DELETE FROM runs WHERE id = ?");
    for (const std::int64_t run : emptied) remove.with(run).step();
}

Pruned remove_chosen(const sql::Connection& connection, const Pruning& pruning) {
    sql::Transaction transaction(connection);
    Pruned pruned{.bytes_before = database_bytes(connection)};
    const RowCounts before = count_rows(connection);
    const std::vector<Choice> chosen = choose_runs(connection, pruning);
    for (const Choice& choice : chosen) {
        if (choice.keeps_winners)
            pruned.spared_winners += sql::Statement(connection,
                                                    "SELECT (SELECT count(*) FROM winners WHERE run = ?1) + "
                                                    "(SELECT count(*) FROM energy_winners WHERE run = ?1)")
                                         .with(choice.run.id.value)
                                         .row()
                                         .integer();
        else
            sql::Statement(connection, "DELETE FROM winners WHERE run = ?").with(choice.run.id.value).step();
    }
    std::map<std::string, std::vector<Run>> runs_by_name;
    for (const Choice& choice : chosen) {
        const auto [runs, is_new] = runs_by_name.try_emplace(choice.run.subject.name);
        if (is_new) runs->second = read_runs(connection, runs->first);
        remove_losers(connection, choice.run, runs->second);
    }
    if (!pruning.only_losers) remove_emptied(connection, chosen, runs_by_name, pruning.drops_winners);
    connection.execute(
        "DELETE FROM subjects WHERE id NOT IN (SELECT subject FROM runs);"
        "DELETE FROM devices WHERE id NOT IN (SELECT device FROM runs)");
    const RowCounts after = count_rows(connection);
    pruned.removed = {before.runs - after.runs, before.measurements - after.measurements,
                      before.winners - after.winners};
    transaction.commit();
    return pruned;
}

Pruned prune_open(const sql::Connection& connection, const Pruning& pruning) {
    Pruned pruned = remove_chosen(connection, pruning);
    try {
        connection.execute("VACUUM");
    } catch (const sql::Error& error) {
        throw std::runtime_error(fmt::format(
            "{}. The results are removed, but giving their space back takes free room of up to twice what is "
            "left; make room and prune again",
            error.what()));
    }
    pruned.bytes_after = database_bytes(connection);
    return pruned;
}

}  // namespace

Pruned prune_database(const std::filesystem::path& file, const Pruning& pruning) {
    std::optional<sql::Connection> copy;
    // As a reader first, so that a mistake neither creates nor migrates the file.
    read_database(file, [&](const sql::Connection& connection) {
        choose_runs(connection, pruning);
        if (pruning.dry_run) copy = connection.copy();
    });
    if (copy) {
        copy->execute("PRAGMA foreign_keys = ON");
        migrate(*copy, migrations());
        return prune_open(*copy, pruning);
    }
    const WritableDatabase database(file);
    database.keep_others_out();
    return prune_open(database.connection(), pruning);
}

}  // namespace warptune
