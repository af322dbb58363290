#include "db/program_winners.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/lasting_symbol.hpp"
#include "db/database_file.hpp"
#include "db/json.hpp"
#include "db/names.hpp"
#include "db/rows.hpp"
#include "db/stored_plan.hpp"

namespace warptune {
namespace {

// Parsing every plan would hold up a program's start. Neither a hash nor a symbol has characters to escape.
std::string quoted_after(std::string_view plan, std::string_view key) {
    const std::size_t at = plan.rfind(key);
    if (at == std::string_view::npos) return "";
    plan.remove_prefix(at + key.size());
    return std::string(plan.substr(0, plan.find('"')));
}

nlohmann::json stored_plan(const sql::Connection& connection, RunId run, Objective objective) {
    sql::Statement row(
        connection, fmt::format("SELECT plan FROM {} WHERE run = ? AND kind = ?", winners_table(objective)));
    if (!row.with(run.value, enum_name(WinnerKind::drop_in)).step())
        throw InputError(fmt::format("{}: run {} has no winner", connection.file().string(), run.value));
    nlohmann::json plan = nlohmann::json::parse(row.text(), nullptr, false);
    if (!plan.is_object()) connection.refuse_as_damaged("a winner's plan is not JSON");
    return plan;
}

std::optional<std::string> withdrawal_of(const sql::Connection& connection, RunId run, Objective objective) {
    sql::Statement hint(connection,
                        fmt::format("SELECT 1 FROM {} WHERE run = ? AND kind = ? AND instr(plan, ?)",
                                    winners_table(objective)));
    if (!hint.with(run.value, enum_name(WinnerKind::drop_in), std::string_view(withdrawn_key)).step())
        return std::nullopt;
    const nlohmann::json reason =
        stored_plan(connection, run, objective).value(withdrawn_key, nlohmann::json());
    return reason.is_string() ? std::optional(reason.get<std::string>()) : std::nullopt;
}

}  // namespace

ProgramIndex::ProgramIndex(std::filesystem::path database, Objective objective)
    : database_(std::move(database)), objective_(objective) {
    read_database(database_, [&](const sql::Connection& connection) {
        by_symbol_.clear();
        if (!has_winners_table(connection, objective)) return;
        sql::Statement rows(connection,
                            fmt::format("SELECT plan, name, run FROM {} JOIN runs ON run = runs.id "
                                        "JOIN subjects ON subject = subjects.id WHERE kind = ?",
                                        winners_table(objective)));
        for (rows.with(enum_name(WinnerKind::drop_in)); rows.step();) {
            const std::string plan = rows.text();
            if (const std::string symbol = quoted_after(plan, R"("program_symbol":")"); !symbol.empty())
                by_symbol_.emplace(
                    lasting_symbol(symbol),
                    Listed{quoted_after(plan, R"("program_code":")"), rows.text(), {rows.integer()}});
        }
    });
}

std::set<std::pair<std::string, std::string>> ProgramIndex::kernels() const {
    std::set<std::pair<std::string, std::string>> all;
    for (const auto& [symbol, listed] : by_symbol_) all.emplace(symbol, listed.code);
    return all;
}

bool ProgramIndex::has(const std::string& symbol) const {
    return by_symbol_.contains(lasting_symbol(symbol));
}

std::vector<ProgramWinner> ProgramIndex::winners(const std::string& symbol, const std::string& code,
                                                 bool with_code) const {
    std::map<std::string, std::set<std::int64_t>> runs_by_name;
    for (auto [at, end] = by_symbol_.equal_range(lasting_symbol(symbol)); at != end; ++at)
        if (!code.empty() && at->second.code == code)
            runs_by_name[at->second.name].insert(at->second.run.value);
    std::vector<ProgramWinner> found;
    if (runs_by_name.empty()) return found;
    read_database(database_, [&](const sql::Connection& connection) {
        found.clear();
        for (const auto& [name, wanted] : runs_by_name)
            for (const Run& run : read_runs(connection, name)) {
                if (!wanted.contains(run.id.value)) continue;
                for (Winner& winner : read_winners(connection, run.id, objective_)) {
                    if (winner.kind != WinnerKind::drop_in || winner.plan.program_code != code) continue;
                    if (with_code) read_code(connection, run.id, winner);
                    found.push_back({run, std::move(winner), withdrawal_of(connection, run.id, objective_)});
                }
            }
    });
    std::ranges::stable_sort(found, std::greater(),
                             [](const ProgramWinner& each) { return each.run.finished_at_ms; });
    return found;
}

std::vector<ProgramWinner> program_winners(const std::filesystem::path& database, const std::string& symbol,
                                           const std::string& code) {
    return ProgramIndex(database).winners(symbol, code, false);
}

void withdraw_winner(const std::filesystem::path& file, RunId run, const std::string& reason,
                     Objective objective) {
    // As a reader first, so that a mistake neither creates nor migrates the file.
    read_database(file, [&](const sql::Connection& connection) { stored_plan(connection, run, objective); });
    const WritableDatabase database(file);
    sql::Transaction transaction(database.connection());
    nlohmann::json plan = stored_plan(database.connection(), run, objective);
    plan[withdrawn_key] = valid_utf8(reason);
    const std::string text = plan.dump();
    sql::Statement(database.connection(),
                   fmt::format("UPDATE {} SET plan = ? WHERE run = ? AND kind = ?", winners_table(objective)))
        .with(text, run.value, enum_name(WinnerKind::drop_in))
        .step();
    transaction.commit();
}

}  // namespace warptune
