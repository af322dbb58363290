#include "db/check.hpp"

#include <fmt/format.h>

#include "core/arguments.hpp"
#include "core/checks.hpp"
#include "core/steps.hpp"
#include "db/database_file.hpp"
#include "db/json.hpp"
#include "db/names.hpp"
#include "db/source_text.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_problems = 100;

void check_winner_row(sql::Statement& row) {
    enum_named<WinnerKind>(row.text());
    parse_json_scope(row.text());
    const std::string stored = row.text();
    const Plan plan = parse_json_plan(stored);
    parse_json_energy(stored);
    if (first_launch(plan.original).entry.symbol.empty()) throw InputError("its plan has no original");
    for (const Route& route : plan.routes) checks_of(plan.call, route);
    launcher_scope(plan.call, plan.call.sizes);
    if (row.integer() == 0) throw InputError("it has no code");
}

class Checker {
public:
    Checker(const sql::Connection& connection, Checkup& checkup)
        : connection_(connection), checkup_(checkup) {}

    // The query gives a sentence for each problem.
    void complaints(std::string_view query) {
        sql::Statement rows(connection_, query);
        while (has_room() && rows.step()) checkup_.problems.push_back(rows.text());
    }

    void each_row(std::string_view table, std::string_view columns, void (*parse)(sql::Statement&)) {
        sql::Statement rows(connection_, fmt::format("SELECT rowid, {} FROM {}", columns, table));
        while (has_room() && rows.step()) {
            const std::int64_t row = rows.integer();
            try {
                parse(rows);
            } catch (const InputError& error) {
                checkup_.problems.push_back(fmt::format("{}, row {}: {}", table, row, error.what()));
            }
        }
    }

    // Against an empty database of the same format.
    void columns() {
        const sql::Connection model = sql::Connection::in_memory(connection_.file());
        for (const Migration& step : migrations().first(checkup_.format))
            model.execute(std::string(step.statements));
        sql::Statement wanted(
            model, "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c");
        sql::Statement present(connection_, "SELECT count(*) FROM pragma_table_info(?) WHERE name = ?");
        while (wanted.step()) {
            const std::string table = wanted.text();
            const std::string column = wanted.text();
            if (present.with(table, column).row().integer() == 0)
                checkup_.problems.push_back(fmt::format("{}: the column '{}' is missing", table, column));
        }
    }

private:
    bool has_room() const { return checkup_.problems.size() < most_problems; }

    const sql::Connection& connection_;
    Checkup& checkup_;
};

Checkup check_snapshot(const sql::Connection& connection) {
    Checkup checkup{.format = known_format(connection)};
    Checker checker(connection, checkup);
    checker.complaints("SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'");
    if (checkup.problems.empty()) checker.columns();
    // Reading on would only run into the same damage.
    if (!checkup.problems.empty()) return checkup;

    for (sql::Statement orphans(connection, "PRAGMA foreign_key_check");
         checkup.problems.size() < most_problems && orphans.step();) {
        const std::string table = orphans.text();
        const std::int64_t row = orphans.integer();
        checkup.problems.push_back(
            fmt::format("{}, row {}: refers to a row that '{}' lacks", table, row, orphans.text()));
    }
    checker.complaints(
        "SELECT 'runs, row ' || max(id) || ': has winners, and so has another run of its subject and device' "
        "FROM runs WHERE id IN (SELECT run FROM winners) GROUP BY subject, device HAVING count(*) > 1");
    checker.each_row("subjects", "sizes, cache", [](sql::Statement& row) {
        parse_json_scope(row.text());
        enum_named<CacheMode>(row.text());
    });
    checker.each_row("runs", "version", [](sql::Statement& row) { parse_run_version(row.text()); });
    checker.each_row("measurements", "config, status", [](sql::Statement& row) {
        parse_json_scope(row.text());
        enum_named<Status>(row.text());
    });
    for (const Objective objective : {Objective::time, Objective::energy})
        if (has_winners_table(connection, objective))
            checker.each_row(winners_table(objective), "kind, config, plan, length(ptx) + length(cubin)",
                             check_winner_row);
    if (has_explanations(connection))
        checker.each_row("explanations", "explanation",
                         [](sql::Statement& row) { parse_json_explanation(row.text()); });
    if (checkup.problems.empty()) checkup.rows = count_rows(connection);
    return checkup;
}

}  // namespace

Checkup check_database(const std::filesystem::path& file) {
    Checkup checkup;
    read_database(file, [&](const sql::Connection& connection) { checkup = check_snapshot(connection); });
    // SQLite takes it for a new database, but a copy that failed looks the same.
    if (std::filesystem::is_empty(file)) checkup.problems.emplace_back("the file is empty");
    return checkup;
}

void require_sound(const std::filesystem::path& file, const Checkup& checkup) {
    if (!checkup.problems.empty()) refuse_as_damaged(file, checkup.problems.front());
}

}  // namespace warptune
