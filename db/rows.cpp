#include "db/rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "db/detail_text.hpp"
#include "db/json.hpp"
#include "db/names.hpp"
#include "db/schema.hpp"
#include "db/source_text.hpp"
#include "db/stored_paths.hpp"
#include "db/stored_plan.hpp"

namespace warptune {
namespace {

constexpr const char* checksum_key = "checksum";

// SQLite does not notice a changed byte inside a value, and `run` hands these to a program unseen.
std::string checksum_of(nlohmann::json stored, const Plan& with_code) {
    stored.erase(checksum_key);
    stored.erase(withdrawn_key);
    return hash_text(stored.dump() + with_code.ptx + with_code.cubin);
}

std::string with_energy_and_checksum(const std::string& plan_text, const Winner& winner) {
    nlohmann::json stored = nlohmann::json::parse(plan_text);
    if (winner.energy) stored[energy_key] = *winner.energy;
    if (!winner.plan.program_symbol.empty()) stored[checksum_key] = checksum_of(stored, winner.plan);
    return stored.dump();
}

// Braces evaluate left to right, so the readers below take the columns in order.
Estimate read_estimate(sql::Statement& row) {
    return {row.real(), row.real(), row.real()};
}

// Most of a name's runs have the same text, which is slow to parse.
Run read_run(sql::Statement& row, std::map<std::string, SourceText>& texts) {
    const auto text_of = [&](const std::string& version) {
        const auto [known, is_new] = texts.try_emplace(version);
        if (is_new) known->second = parse_run_version(version);
        return known->second;
    };
    return {
        .id = {row.integer()},
        .device = {.name = row.text(),
                   .arch = row.small_integer(),
                   .multiprocessors = row.small_integer(),
                   .memory_bytes = static_cast<std::uint64_t>(row.integer()),
                   .l2_bytes = static_cast<std::uint64_t>(row.integer()),
                   .replayed = row.integer() != 0},
        .toolchain = {.driver = row.small_integer(), .nvrtc = row.small_integer(), .power_mode = row.text()},
        .subject = {.name = row.text(),
                    .sizes = parse_json_scope(row.text()),
                    .input = row.text(),
                    .cache = enum_named<CacheMode>(row.text()),
                    .source_hash = row.text(),
                    .call_hash = row.text(),
                    .path = row.text(),
                    .text = text_of(row.text())},
        .started_at_ms = row.integer(),
        .finished_at_ms = row.integer(),
        .has_winners = row.integer() != 0};
}

Measurement read_measurement(sql::Statement& row) {
    return with_detail_split({.config = parse_json_scope(row.text()),
                              .status = enum_named<Status>(row.text()),
                              .detail = row.text(),
                              .time_us = read_estimate(row),
                              .samples = row.small_integer(),
                              .relaid = row.integer() != 0,
                              .bit_identical = row.integer() != 0,
                              .registers = row.small_integer(),
                              .shared_bytes = row.integer(),
                              .local_bytes = row.integer(),
                              .code_hash = row.text(),
                              .found_at_s = row.real()});
}

Winner read_winner(sql::Statement& row) {
    Winner winner{.kind = enum_named<WinnerKind>(row.text()),
                  .config = parse_json_scope(row.text()),
                  .is_original = row.integer() != 0,
                  .time_us = read_estimate(row),
                  .original_time_us = read_estimate(row),
                  .speedup = read_estimate(row),
                  .bit_identical = row.integer() != 0,
                  .conversion_us = row.optional_real(),
                  .moved_bytes = row.real(),
                  .copy_gb_per_s = row.real()};
    const std::string plan = row.text();
    winner.plan = parse_json_plan(plan);
    winner.energy = parse_json_energy(plan);
    return winner;
}

template <class Read>
auto read_rows(const sql::Connection& connection, sql::Statement& rows, const Read& read) {
    std::vector<decltype(read(rows))> records;
    while (rows.step()) {
        try {
            records.push_back(read(rows));
        } catch (const InputError& error) {
            connection.refuse_as_damaged(error.what());
        }
    }
    return records;
}

}  // namespace

std::int64_t device_row(const sql::Connection& connection, const Device& device) {
    sql::Statement(
        connection,
        "INSERT OR IGNORE INTO devices (name, arch, multiprocessors, replayed, memory_bytes, l2_bytes) "
        "VALUES (?,?,?,?,?,?)")
        .with(device.name, device.arch, device.multiprocessors, device.replayed, device.memory_bytes,
              device.l2_bytes)
        .step();
    // Boards of one kind can differ in these. Taking the least does not depend on which came first.
    sql::Statement(connection,
                   "UPDATE devices SET memory_bytes = min(memory_bytes, ?), l2_bytes = min(l2_bytes, ?) "
                   "WHERE (name, arch, multiprocessors, replayed) = (?,?,?,?)")
        .with(device.memory_bytes, device.l2_bytes, device.name, device.arch, device.multiprocessors,
              device.replayed)
        .step();
    sql::Statement find(connection,
                        "SELECT id FROM devices WHERE (name, arch, multiprocessors, replayed) = (?,?,?,?)");
    return find.with(device.name, device.arch, device.multiprocessors, device.replayed).row().integer();
}

std::int64_t subject_row(const sql::Connection& connection, const Subject& subject) {
    const auto with_key = [&](sql::Statement& statement) -> sql::Statement& {
        return statement.with(subject.name, json_text(subject.sizes), subject.input, to_string(subject.cache),
                              subject.source_hash, subject.call_hash);
    };
    const std::string key = "(name, sizes, input, cache, source_hash, call_hash)";
    sql::Statement insert(connection, "INSERT OR IGNORE INTO subjects " + key + " VALUES (?,?,?,?,?,?)");
    sql::Statement find(connection, "SELECT id FROM subjects WHERE " + key + " = (?,?,?,?,?,?)");
    with_key(insert).step();
    return with_key(find).row().integer();
}

std::vector<Run> read_stored_runs(const sql::Connection& connection, const std::string& name) {
    sql::Statement rows(
        connection,
        "SELECT runs.id, devices.name, arch, multiprocessors, memory_bytes, l2_bytes, replayed, "
        "driver, nvrtc, power_mode, subjects.name, sizes, input, cache, source_hash, call_hash, path, "
        "version, started_at_ms, finished_at_ms, EXISTS (SELECT 1 FROM winners WHERE run = runs.id) "
        "FROM subjects JOIN runs ON subject = subjects.id JOIN devices ON device = devices.id "
        "WHERE subjects.name = ? ORDER BY coalesce(finished_at_ms, started_at_ms) DESC, uid");
    std::map<std::string, SourceText> texts;
    std::vector<Run> runs =
        read_rows(connection, rows.with(name), [&](sql::Statement& row) { return read_run(row, texts); });
    for (Run& run : runs) run.subject.path = StoredPaths::out_of(connection.file()).path(run.subject.path);
    return runs;
}

std::vector<Run> read_runs(const sql::Connection& connection, const std::string& name) {
    std::vector<Run> runs = read_stored_runs(connection, name);
    share_keys(runs);
    return runs;
}

std::vector<std::string> read_names(const sql::Connection& connection) {
    sql::Statement rows(connection, "SELECT DISTINCT name FROM subjects ORDER BY name");
    return read_rows(connection, rows, [](sql::Statement& row) { return row.text(); });
}

std::vector<Run> runs_named(const sql::Connection& connection, const std::string& name) {
    std::vector<Run> runs = read_runs(connection, name);
    if (!runs.empty()) return runs;
    const std::vector<std::string> names = read_names(connection);
    throw InputError(fmt::format("{}: nothing is stored for '{}'; {}", connection.file().string(), name,
                                 names.empty() ? "the database is empty, so run 'warptune tune' first"
                                               : fmt::format("it has: {}", fmt::join(names, ", "))));
}

RowCounts count_rows(const sql::Connection& connection) {
    sql::Statement counts(connection,
                          "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM measurements), "
                          "(SELECT count(*) FROM winners)");
    RowCounts rows{counts.row().integer(), counts.integer(), counts.integer()};
    if (has_winners_table(connection, Objective::energy))
        rows.winners += sql::Statement(connection, "SELECT count(*) FROM energy_winners").row().integer();
    return rows;
}

std::vector<Measurement> read_measurements(const sql::Connection& connection, RunId run) {
    sql::Statement rows(connection, fmt::format("SELECT {} FROM measurements WHERE run = ? ORDER BY id DESC",
                                                measurement_columns));
    return read_rows(connection, rows.with(run.value), read_measurement);
}

std::vector<Measurement> read_fastest(const sql::Connection& connection, RunId run, bool relaid,
                                      std::size_t limit) {
    sql::Statement rows(
        connection, fmt::format("SELECT {} FROM measurements WHERE run = ? AND status = 'ok' AND relaid = ? "
                                "ORDER BY time_us LIMIT ?",
                                measurement_columns));
    return read_rows(connection, rows.with(run.value, relaid, limit), read_measurement);
}

std::string_view winners_table(Objective objective) {
    return objective == Objective::energy ? "energy_winners" : "winners";
}

bool has_winners_table(const sql::Connection& connection, Objective objective) {
    return objective == Objective::time || readable_format(connection) >= 3;
}

std::vector<Winner> read_winners(const sql::Connection& connection, RunId run, Objective objective) {
    if (!has_winners_table(connection, objective)) return {};
    sql::Statement rows(connection, fmt::format("SELECT {} FROM {} WHERE run = ? ORDER BY kind",
                                                winner_columns, winners_table(objective)));
    std::vector<Winner> winners = read_rows(connection, rows.with(run.value), read_winner);
    for (Winner& winner : winners) {
        winner.objective = objective;
        if (objective == Objective::energy && !winner.energy)
            connection.refuse_as_damaged("a winner for energy has no energy");
    }
    return winners;
}

void read_code(const sql::Connection& connection, RunId run, Winner& winner) {
    sql::Statement code(connection, fmt::format("SELECT {}, plan FROM {} WHERE run = ? AND kind = ?",
                                                code_columns, winners_table(winner.objective)));
    code.with(run.value, enum_name(winner.kind)).row();
    Plan& plan = winner.plan;
    StoredPaths::out_of(connection.file()).change(plan);
    for (std::string* text : {&plan.source, &plan.fill_source, &plan.ptx, &plan.cubin}) *text = code.text();
    if (plan.program_symbol.empty()) return;
    const nlohmann::json stored = nlohmann::json::parse(code.text(), nullptr, false);
    if (stored.contains(checksum_key) && stored[checksum_key] != checksum_of(stored, plan))
        connection.refuse_as_damaged("a winner does not match its checksum");
}

void write_winner(const sql::Connection& connection, RunId run, const Winner& winner) {
    Plan plan = winner.plan;
    StoredPaths::into(connection.file()).change(plan);
    for (std::string* text : {&plan.source, &plan.fill_source, &plan.ptx, &plan.cubin}) text->clear();
    sql::Statement insert(connection,
                          fmt::format("INSERT OR REPLACE INTO {} (run, {}, {}) "
                                      "VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                                      winners_table(winner.objective), winner_columns, code_columns));
    const Estimate& time = winner.time_us;
    const Estimate& original = winner.original_time_us;
    const Estimate& gain = winner.speedup;
    insert.with(run.value, enum_name(winner.kind), json_text(winner.config), winner.is_original, time.value,
                time.low, time.high, original.value, original.low, original.high, gain.value, gain.low,
                gain.high, winner.bit_identical, winner.conversion_us, winner.moved_bytes,
                winner.copy_gb_per_s, with_energy_and_checksum(stored_plan_text(plan), winner),
                winner.plan.source, winner.plan.fill_source, winner.plan.ptx, sql::Blob{winner.plan.cubin});
    insert.step();
}

void inherit_energy_winner(const sql::Connection& connection, RunId run) {
    sql::Statement(
        connection,
        "UPDATE OR IGNORE energy_winners SET run = ?1 WHERE run IN (SELECT peer.id FROM runs AS this "
        "JOIN runs AS peer USING (subject, device, driver, nvrtc, power_mode) WHERE this.id = ?1) "
        "AND kind IN (SELECT kind FROM winners WHERE run = ?1) "
        "AND config NOT IN (SELECT config FROM measurements WHERE run = ?1 AND status != 'ok') "
        // Only a run that was allowed floats for doubles can have such a winner.
        "AND (NOT instr(plan, ?2) OR EXISTS (SELECT 1 FROM winners WHERE run = ?1 AND instr(plan, ?2)))")
        .with(run.value, std::string_view(R"("narrows_doubles":true)"))
        .step();
}

void drop_rival_winners(const sql::Connection& connection, RunId run) {
    sql::Statement(connection,
                   "DELETE FROM winners WHERE run IN (SELECT peer.id FROM runs AS this "
                   "JOIN runs AS peer USING (subject, device) WHERE this.id = ? AND peer.id != this.id)")
        .with(run.value)
        .step();
}

bool has_explanations(const sql::Connection& connection) {
    return readable_format(connection) >= 2;
}

std::optional<Explanation> read_explanation(const sql::Connection& connection, RunId run) {
    if (!has_explanations(connection)) return std::nullopt;
    sql::Statement rows(connection, "SELECT explanation FROM explanations WHERE run = ?");
    std::vector<Explanation> found = read_rows(connection, rows.with(run.value), [](sql::Statement& row) {
        return parse_json_explanation(row.text());
    });
    if (found.empty()) return std::nullopt;
    StoredPaths::out_of(connection.file()).change(found[0]);
    return std::move(found[0]);
}

MeasurementWriter::MeasurementWriter(const sql::Connection& connection)
    : insert_(
          connection,
          fmt::format("INSERT OR REPLACE INTO measurements (run, {}) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                      measurement_columns)) {}

void MeasurementWriter::write(RunId run, const Measurement& measurement) {
    const Measurement& m = measurement;
    insert_.with(run.value, json_text(m.config), enum_name(m.status), valid_utf8(detail_text(m)),
                 m.time_us.value, m.time_us.low, m.time_us.high, m.samples, m.relaid, m.bit_identical,
                 m.registers, m.shared_bytes, m.local_bytes, m.code_hash, m.found_at_s);
    insert_.step();
}

}  // namespace warptune
