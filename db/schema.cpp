#include "db/schema.hpp"

#include <fmt/format.h>

#include <array>

#include "core/input_error.hpp"

namespace warptune {
namespace {

constexpr std::int64_t application_id = 0x5754554E;  // "WTUN"

// Each table has a key that does not depend on row numbers, so that two files can be merged.
constexpr std::string_view format_1 = R"sql(
CREATE TABLE devices (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    arch INTEGER NOT NULL,
    multiprocessors INTEGER NOT NULL,
    replayed INTEGER NOT NULL,
    memory_bytes INTEGER NOT NULL,
    l2_bytes INTEGER NOT NULL,
    UNIQUE (name, arch, multiprocessors, replayed)
);
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    sizes TEXT NOT NULL,
    input TEXT NOT NULL,
    cache TEXT NOT NULL,
    source_hash TEXT NOT NULL,
    call_hash TEXT NOT NULL,
    UNIQUE (name, sizes, input, cache, source_hash, call_hash)
);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    subject INTEGER NOT NULL REFERENCES subjects,
    device INTEGER NOT NULL REFERENCES devices,
    driver INTEGER NOT NULL,
    nvrtc INTEGER NOT NULL,
    power_mode TEXT NOT NULL,
    path TEXT NOT NULL,
    strategy TEXT NOT NULL,
    seed INTEGER NOT NULL,
    version TEXT NOT NULL,
    started_at_ms INTEGER NOT NULL,
    finished_at_ms INTEGER,
    elapsed_s REAL
);
CREATE INDEX runs_by_subject ON runs (subject, device);
CREATE TABLE measurements (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    config TEXT NOT NULL,
    status TEXT NOT NULL,
    detail TEXT NOT NULL,
    time_us REAL,
    time_low_us REAL,
    time_high_us REAL,
    samples INTEGER NOT NULL,
    relaid INTEGER NOT NULL,
    bit_identical INTEGER NOT NULL,
    registers INTEGER NOT NULL,
    shared_bytes INTEGER NOT NULL,
    local_bytes INTEGER NOT NULL,
    code_hash TEXT NOT NULL,
    found_at_s REAL,
    UNIQUE (run, config)
);
CREATE TABLE winners (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    config TEXT NOT NULL,
    is_original INTEGER NOT NULL,
    time_us REAL,
    time_low_us REAL,
    time_high_us REAL,
    original_us REAL,
    original_low_us REAL,
    original_high_us REAL,
    speedup REAL,
    speedup_low REAL,
    speedup_high REAL,
    bit_identical INTEGER NOT NULL,
    conversion_us REAL,
    moved_bytes REAL,
    copy_gb_per_s REAL,
    plan TEXT NOT NULL,
    source TEXT NOT NULL,
    fill_source TEXT NOT NULL,
    ptx TEXT NOT NULL,
    cubin BLOB NOT NULL,
    PRIMARY KEY (run, kind)
);
)sql";

// A stored plan may also have buffers with `lead_bytes`: see stored_plan_text.
constexpr std::string_view format_2 = R"sql(
CREATE TABLE format (number INTEGER NOT NULL);
INSERT INTO format VALUES (2);
CREATE TABLE explanations (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    explanation TEXT NOT NULL
);
)sql";

// No earlier release looks in this table, so none serves its winners. Each goes with the fastest one that it
// stands beside, whichever release removes that.
constexpr std::string_view format_3 = R"sql(
CREATE TABLE energy_winners (
    run INTEGER NOT NULL,
    kind TEXT NOT NULL,
    config TEXT NOT NULL,
    is_original INTEGER NOT NULL,
    time_us REAL,
    time_low_us REAL,
    time_high_us REAL,
    original_us REAL,
    original_low_us REAL,
    original_high_us REAL,
    speedup REAL,
    speedup_low REAL,
    speedup_high REAL,
    bit_identical INTEGER NOT NULL,
    conversion_us REAL,
    moved_bytes REAL,
    copy_gb_per_s REAL,
    plan TEXT NOT NULL,
    source TEXT NOT NULL,
    fill_source TEXT NOT NULL,
    ptx TEXT NOT NULL,
    cubin BLOB NOT NULL,
    PRIMARY KEY (run, kind),
    FOREIGN KEY (run, kind) REFERENCES winners ON DELETE CASCADE
);
)sql";

[[noreturn]] void refuse_as_newer(const sql::Connection& connection, std::int64_t format, Migrations steps) {
    throw UnusableDatabase(fmt::format(
        "{}: has format {}, from a newer warptune, and this one knows up to format {}; upgrade warptune or "
        "choose another file",
        connection.file().string(), format, steps.size()));
}

}  // namespace

Migrations migrations() {
    static constexpr std::array steps{Migration{format_1},
                                      Migration{.statements = format_2, .only_adds = true},
                                      Migration{.statements = format_3, .only_adds = true}};
    return steps;
}

std::size_t oldest_compatible_format(Migrations steps) {
    std::size_t format = steps.size();
    while (format > 1 && steps[format - 1].only_adds) format--;
    return format;
}

std::size_t readable_format(const sql::Connection& connection, Migrations steps) {
    // One statement, so that all come from one state of a file that another tuner may be creating.
    sql::Statement header(connection,
                          "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master), "
                          "EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'format') "
                          "FROM pragma_application_id, pragma_user_version");
    const std::int64_t owner = header.row().integer();
    const std::int64_t oldest = header.integer();
    const std::int64_t tables = header.integer();
    const bool numbered = header.integer() != 0;
    if (owner == 0 && oldest == 0 && tables == 0) return 0;
    if (owner != application_id)
        throw UnusableDatabase(
            fmt::format("{}: another program's SQLite database, not warptune's; choose another file",
                        connection.file().string()));
    if (oldest < 1) connection.refuse_as_damaged("it has no format number");
    if (oldest > std::ssize(steps)) refuse_as_newer(connection, oldest, steps);
    const std::int64_t format =
        numbered ? sql::Statement(connection, "SELECT number FROM format").row().integer() : oldest;
    if (format < oldest) connection.refuse_as_damaged("its format numbers disagree");
    return static_cast<std::size_t>(format);
}

std::size_t known_format(const sql::Connection& connection, Migrations steps) {
    const std::size_t format = readable_format(connection, steps);
    if (format > steps.size()) refuse_as_newer(connection, static_cast<std::int64_t>(format), steps);
    return format;
}

void migrate(const sql::Connection& connection, Migrations steps) {
    if (known_format(connection, steps) == steps.size()) return;
    sql::Transaction transaction(connection);
    // Asked again, since another tuner may have had the lock first.
    for (const Migration& step : steps.subspan(known_format(connection, steps)))
        connection.execute(std::string(step.statements));
    connection.execute(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; UPDATE format SET number = {}",
                    application_id, oldest_compatible_format(steps), steps.size()));
    transaction.commit();
}

}  // namespace warptune
